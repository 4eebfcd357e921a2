"""Hugging Face models: every hidden state, with words aligned to pieces by their characters."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, spans
from seqaudit.corpora.sentence import Sentence
from seqaudit.models.capabilities.encoder import (
    Edit,
    Encoded,
    Encoder,
    Outputs,
    Pooling,
    fingerprint_of,
)
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.pieces import Ranges, aligned, pooled
from seqaudit.models.compute.batches import by_length

_BATCH_PIECES = 1024
_TOKENIZED_AT_ONCE = 2000
_NO_LIMIT = 10**6  # a tokenizer that states none gives a huge number

OWN_TASKS = {
    "ForMaskedLM": "its prediction of each piece, unmasked",
    "ForCausalLM": "its prediction of the next piece",
    "LMHeadModel": "its prediction of the next piece",
    "ForSequenceClassification": "its class for the sentence",
    "ForTokenClassification": "its class for each piece",
}


class TransformerEncoder(Encoder):
    """Layer 0 is the embeddings' output. Of an encoder and a decoder, the encoder is read."""

    def __init__(
        self, network: Any, tokenizer: Any, origin: Description, pooling: Pooling, device: Any
    ) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(f"{origin.source} needs a fast tokenizer, to align words with pieces.")
        self._tokenizer, self._device = tokenizer, device
        self._network: Callable[[], Any] = lambda: network
        self._pooling, self._pieces = pooling.sentence or "mean", pooling.pieces or "mean"
        network.eval().to(device)
        self._limit = position_limit(self._body, tokenizer)
        self.layers = tuple(range(len(self._sample_states())))
        if not network.config.is_encoder_decoder:
            name = type(network).__name__
            self.own_task = next((v for k, v in OWN_TASKS.items() if name.endswith(k)), None)
        settings = network.config.to_json_string(), tokenizer.backend_tokenizer.to_str()
        self.fingerprint = fingerprint_of(
            (settings, self._pooling, self._pieces), self._body.state_dict().values()
        )
        pooling_note = (
            f"A sentence's vector is the {self._pooling} of its pieces', special ones included. "
            f"A word's is the {self._pieces} of its own."
        )
        self.description = replace(
            origin,
            summary=f"{type(network).__name__}, {network.num_parameters():,} weights",
            assumptions=(*origin.assumptions, pooling_note),
        )

    @torch.inference_mode()
    def encode(self, sentences: Sequence[Sentence], words: bool) -> Encoded:
        read = self._tokenize(
            [sentence.text for sentence in sentences], return_offsets_mapping=True
        )
        whole = Ranges.packed([len(ids) for ids in read["input_ids"]])
        states: list[Tensor] = []
        for batch in by_length(whole.lengths, _BATCH_PIECES, _BATCH_PIECES // 16):
            inputs = self._padded([read["input_ids"][i] for i in batch])
            found = self._body(**inputs, output_hidden_states=True).hidden_states
            states = states or [torch.empty(whole.lengths.sum(), x.shape[-1]) for x in found]
            rows = spans(whole.starts[batch], whole.lengths[batch])
            for kept, layer in zip(states, found, strict=True):
                kept[rows] = layer[inputs["attention_mask"].bool()].float().cpu()
        by_sentence = [pooled(layer, whole, self._pooling) for layer in states]
        if not words:
            return Encoded(by_sentence, None)
        pairs = zip(sentences, read["offset_mapping"], strict=True)
        parts = Ranges.joined([aligned(s.spans, offsets) for s, offsets in pairs], whole.starts)
        return Encoded(by_sentence, [pooled(layer, parts, self._pieces) for layer in states])

    def embed(self, words: Sequence[str]) -> Floats:
        ids = self._word_pieces(words)
        table = self._body.get_input_embeddings().weight[[i for word in ids for i in word]]
        return pooled(table, Ranges.packed(list(map(len, ids))), "mean")

    def obstacles(self, sentences: Sequence[Sentence]) -> list[str | None]:
        found: list[str | None] = []
        too_long = f"is over the model's limit of {self._limit:,} pieces"
        specials = self._tokenizer.num_special_tokens_to_add()
        for at in range(0, len(sentences), _TOKENIZED_AT_ONCE):
            texts = [sentence.text for sentence in sentences[at : at + _TOKENIZED_AT_ONCE]]
            found += [
                too_long if count > self._limit else "has no pieces" if count <= specials else None
                for count in map(len, self._tokenize(texts)["input_ids"])
            ]
        return found

    def knows(self, words: Sequence[str]) -> Bools:
        return np.array([bool(ids) for ids in self._word_pieces(words, "")], bool)

    def untrained(self, seed: int) -> Encoder:
        base = self._network().base_model

        @cache  # not built at all if its vectors are in the cache
        def network() -> Any:
            with torch.random.fork_rng([]):
                torch.manual_seed(seed)
                return type(base)(base.config).eval().to(self._device)

        twin = copy.copy(self)
        twin._network, twin.own_task = network, None
        twin.fingerprint = fingerprint_of((self.fingerprint, seed, torch.__version__))
        return twin

    @torch.inference_mode()
    def outputs(self, sentences: Sequence[Sentence], edit: Edit | None = None) -> Outputs:
        ids = self._tokenize([sentence.text for sentence in sentences])["input_ids"]
        network, rows = self._network(), []
        # Without a padding token, a classifier cannot find where each sentence ends.
        can_pad = network.config.pad_token_id is not None or "class" not in str(self.own_task)
        for batch in [ids] if can_pad else [[one] for one in ids]:
            inputs = self._padded(batch)
            with self._editing(edit):
                logits = network(**inputs).logits
            rows.append(logits[inputs["attention_mask"].bool()] if logits.ndim == 3 else logits)
        counts = [len(one) if logits.ndim == 3 else 1 for one in ids]
        return Outputs(torch.cat(rows).float().cpu(), np.repeat(np.arange(len(ids)), counts))

    @property
    def _body(self) -> Any:
        network = self._network()
        return network.get_encoder() if network.config.is_encoder_decoder else network.base_model

    def _tokenize(self, texts: list[str], **options: bool) -> Any:
        return self._tokenizer(texts, truncation=False, verbose=False, **options)

    def _word_pieces(self, words: Sequence[str], before: str = " ") -> list[list[int]]:
        texts = [before + word for word in words]  # as inside a sentence
        return self._tokenize(texts, add_special_tokens=False)["input_ids"] if texts else []

    def _padded(self, ids: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """On the right, whatever the tokenizer prefers, so that no position moves."""
        filler = getattr(self._network().config, "pad_token_id", None) or 0
        rows = nn.utils.rnn.pad_sequence([torch.tensor(one) for one in ids], True, filler)
        mask = torch.arange(rows.shape[1]) < torch.tensor([len(one) for one in ids])[:, None]
        return {"input_ids": rows.to(self._device), "attention_mask": mask.long().to(self._device)}

    @torch.inference_mode()
    def _sample_states(self) -> Sequence[Tensor]:
        inputs = self._padded([[1, 2, 3]])
        return self._body(**inputs, output_hidden_states=True).hidden_states

    @cached_property
    def _makers(self) -> list[tuple[nn.Module, int] | None]:
        """For each layer, the first module to return it, and at which of the module's calls.

        Watching a run needs no table of architectures, and copes with shared layers.
        """
        seen: list[tuple[nn.Module, int, Tensor]] = []
        calls: Counter[nn.Module] = Counter()

        def watch(module: nn.Module, _: object, output: Any) -> None:
            calls[module] += 1
            if isinstance(first := output[0] if type(output) is tuple else output, Tensor):
                seen.append((module, calls[module], first.clone()))

        with ExitStack() as hooks:
            for module in self._body.modules():
                hooks.enter_context(module.register_forward_hook(watch))
            states = self._sample_states()
        return [next(((m, n) for m, n, x in seen if x.equal(state)), None) for state in states]

    @contextmanager
    def _editing(self, edit: Edit | None) -> Iterator[None]:
        if edit is None:
            yield
            return
        if (maker := self._makers[int(edit.layer)]) is None:
            raise InputError(
                f"Layer {edit.layer} of {self.description.source} is no module's output, so it "
                "cannot be edited. Leave it out with --layers."
            )
        calls = 0

        def change(_: nn.Module, __: object, output: Any) -> Any:
            nonlocal calls
            calls += 1
            if calls != maker[1]:
                return None
            is_tuple = type(output) is tuple
            return (edit.apply(output[0]), *output[1:]) if is_tuple else edit.apply(output)

        with maker[0].register_forward_hook(change):
            yield


def position_limit(body: Any, tokenizer: Any) -> int:
    positions = getattr(body.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa's positions start after its padding index
    return min(tokenizer.model_max_length, positions if positions > 0 else _NO_LIMIT)
