"""Anything that can be run on token ids, as a black-box classifier."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.words import Floats, Words, spans
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.batches import by_length
from seqaudit.models.conventions.assumptions import card_assumptions, guesses
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.token_classifier import TokenClassifier
from seqaudit.models.formats.calling import Runner, as_logits

_BATCH_SYMBOLS = 2**14


def run_words(runner: Runner, card: ModelCard, words: Words, source: str) -> Floats:
    """The raw outputs for words over the card's alphabet."""
    return run_tokens(runner, card, card.framed(words), source)


def run_tokens(
    runner: Runner, card: ModelCard, tokens: Words, source: str, *, each_step: bool = False
) -> Floats:
    """A row for each sequence or, with `each_step`, for each token.

    Sequences of one length go together, so that no padding has to be guessed.
    """
    runner = runner.under(card)
    batches, parts = list(by_length(tokens.lengths + 1, _BATCH_SYMBOLS, padding=0)), []
    for batch in batches:
        length = int(tokens.lengths[batch[0]])
        ids = tokens[batch].flat().reshape(len(batch), length)
        try:
            parts.append(np.concatenate(runner.at_each_step(ids)) if each_step else runner(ids))
        except (Exception, SystemExit) as error:
            reason = first_line(error)
            raise InputError(
                f"{source} raised {type(error).__name__} on words of {length} tokens: {reason}. If "
                "it cannot read such words, set --max-length or --pad-to."
            ) from error
    order = np.concatenate(batches)
    if each_step:
        order = spans((tokens.lengths.cumsum() - tokens.lengths)[order], tokens.lengths[order])
    return np.concatenate(parts)[np.argsort(order)]


def trial_words(card: ModelCard, lengths: Sequence[int], each: int) -> Words:
    """Random words that use as many different symbols as they have room for."""
    counts, symbols = np.repeat(lengths, each), len(card.symbols.rows)
    rng = np.random.default_rng(0)
    return Words.packed(rng.permutation(np.resize(rng.permutation(symbols), counts.sum())), counts)


class RunnableClassifier(TokenClassifier):
    """The card says what is put around a word, and what the outputs are.

    Attributes:
        obstacle: Why its weights are not run by seqaudit's own layers, as a sentence.
    """

    def __init__(
        self, runner: Runner, card: ModelCard, origin: Description, outputs: int, obstacle: str = ""
    ) -> None:
        super().__init__(card, outputs)
        self.takes_numbers = runner.numbers is not None
        self.obstacle = obstacle
        self._runner, self._origin, self._outputs = runner, origin, outputs
        try:
            self.reads_empty_word = bool(np.isfinite(self.raw_outputs(Words.of([()]))).all())
        except InputError:
            self.reads_empty_word = False
        notes = [obstacle] if obstacle else []
        notes += card_assumptions(card, outputs, runs_itself=True)
        if not self.reads_empty_word:
            notes.append("The model cannot read the empty word, so nothing is claimed of it.")
        self.description = origin.assuming(*notes).doubting(*guesses(card))

    def with_card(self, card: ModelCard) -> Self:
        return type(self)(self._runner, card, self._origin, self._outputs, self.obstacle)

    def stepper(self, device: str = "cpu") -> Stepper:
        make = self._runner.make_stepper
        return (make and make(self.card)) or super().stepper(device)

    def gradients(self) -> Gradients | None:
        make = self._runner.make_gradients
        return make(self._runner, self.card) if make else None

    def raw_outputs(self, words: Words) -> Floats:
        return run_words(self._runner, self.card, words, self._origin.source)

    def scores(self, words: Words) -> Floats:
        return self.card.accepting_last(self._where_readable(words, self._logits))

    def _logits(self, words: Words) -> Floats:
        return as_logits(self.raw_outputs(words), self.card, self._origin.source)
