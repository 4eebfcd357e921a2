"""Gradients of a Hugging Face text classifier, at the first token of each symbol."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.words import Floats, Word, Words
from seqaudit.models.blackbox.spelling import Spelling
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.compute.tapping import slopes_at
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.transformer.runner import TextRunner


def text_gradients(runner: TextRunner, spelling: Spelling, card: ModelCard) -> Gradients | None:
    """None for characters, which a tokenizer merges, and if it cannot say where its tokens are."""
    if not spelling.glue or not getattr(runner.tokenizer, "is_fast", False):
        return None
    try:
        gradients = _TextGradients(runner, spelling, card)
        gradients.slopes(Words.of([[0]]), np.ones((1, max(2, runner.outputs)), np.float32))
    except (RuntimeError, AttributeError, IndexError):  # such as a quantised network
        return None
    return gradients


class _TextGradients(Gradients):
    def __init__(self, runner: TextRunner, spelling: Spelling, card: ModelCard) -> None:
        self._runner, self._spelling, self._card = runner, spelling, card
        self._table: nn.Embedding = runner.network.get_input_embeddings()
        # Some tokenizers give a word another token after a space, where most words stand.
        spaced = [spelling.glue + symbol for symbol in spelling.alphabet.symbols]
        pieces = runner.tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
        with torch.no_grad():
            first = torch.tensor([ids[0] if ids else 0 for ids in pieces])
            vectors = self._table(first.to(self._table.weight.device)).float().cpu().numpy()
        super().__init__(vectors, np.array([len(ids) == 1 for ids in pieces]))

    def slopes(self, words: Words, weights: Floats) -> Floats:
        spelt = map(self._spelling.alphabet.decode, words)
        by_output = self._card.accepting_last(weights)[:, -self._runner.outputs :]
        return np.concatenate(list(map(self._slopes_in, spelt, by_output)))

    def _slopes_in(self, word: Word, weights: Floats) -> Floats:
        """Texts go one by one, as not every network bears padding."""
        glue, batching = self._spelling.glue, self._runner.batching
        found = np.zeros((len(word), self.vectors.shape[1]), np.float32)
        tokens = self._runner.tokenize([glue.join(word)])
        if not tokens["input_ids"][0]:
            return found
        objective = partial(self._objective, batching.inputs(tokens, [0]), weights)
        slopes = slopes_at(self._table, objective).reshape(-1, found.shape[1]).numpy()
        character = 0
        for position, symbol in enumerate(word):
            token = tokens.char_to_token(0, character)
            if token is not None:
                found[position] = slopes[token]
            character += len(symbol) + len(glue)
        return found

    def _objective(self, inputs: dict[str, Tensor], weights: Floats) -> Tensor:
        logits = self._runner.network(**inputs).logits[0]
        return logits.float().cpu() @ torch.from_numpy(weights)
