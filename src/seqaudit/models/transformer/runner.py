"""Running a Hugging Face sequence classifier on texts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.batches import by_length, run_batches

_BATCH_TOKENS = 2048


class TextRunner:
    """A sequence classifier and its tokenizer, run on batches of texts of like length."""

    def __init__(self, network: Any, tokenizer: Any, source: str) -> None:
        config = network.config
        if config.problem_type in ("regression", "multi_label_classification") and (
            config.num_labels > 1
        ):
            raise InputError(
                f"{source} is for {config.problem_type.replace('_', ' ')}, so its outputs "
                "are not rival classes. Give a function that picks one, as file.py:name."
            )
        self.network, self.tokenizer = network, tokenizer
        self.summary = f"{type(network).__name__}, {network.num_parameters():,} weights"
        positions = getattr(config, "max_position_embeddings", None) or 512
        self.max_tokens = min(tokenizer.model_max_length, positions)
        self._can_pad = tokenizer.pad_token_id is not None and config.pad_token_id is not None

    @torch.inference_mode()
    def scores(self, texts: Sequence[str | tuple[str, str]]) -> tuple[Floats, int]:
        """Logits, of which a single one comes second to a zero; and the most tokens in a text."""
        scores = np.zeros((len(texts), max(2, self.network.config.num_labels)), np.float32)
        if not texts:
            return scores, 0
        tokens = self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)
        lengths = np.array([len(ids) for ids in tokens["input_ids"]])

        def run(batch: Any) -> Floats:
            inputs = {name: [rows[i] for i in batch] for name, rows in tokens.items()}
            padded = self.tokenizer.pad(inputs, padding=self._can_pad, return_tensors="pt")
            return self.network(**padded.to(self.network.device)).logits.float().cpu().numpy()

        for batch, logits in run_batches(self._batches(lengths), run):
            scores[batch, -logits.shape[1] :] = logits
        return scores, int(lengths.max())

    def _batches(self, lengths: Any) -> Iterator[Any]:
        """Cut where padding would waste more than a small call costs."""
        filled = np.flatnonzero(lengths)
        batches = by_length(lengths[filled], _BATCH_TOKENS, 32 if self._can_pad else 0)
        return (filled[batch] for batch in batches)
