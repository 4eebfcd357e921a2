"""A recurrent network that can run itself, and is stepped if its weights check out."""

from dataclasses import replace
from typing import Self

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.models.blackbox.imitation import imitating_card, match_note, stated_weights
from seqaudit.models.blackbox.runnable import RunnableClassifier, trial_words
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.settling.evidence import KnownValues
from seqaudit.models.formats.contents import RunningProgram
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.readings import recurrent_readings

_LONG_LENGTHS = (15, 40, 150, 600)  # and a limit on the length shows only beyond it
_LONG_TOLERANCE = 1e-3


class VerifiedClassifier(RecurrentClassifier):
    """The engine searches, but the source has the last word on whole words, and so on faults."""

    source: RunnableClassifier

    def scores(self, words: Words) -> Floats:
        scores = super().scores(words)
        asked = np.flatnonzero((words.lengths > 0) | self.source.reads_empty_word)
        if len(asked):
            # Where they agree ours are kept, since a probability rounds off a wide margin.
            known = KnownValues(self.source.raw_outputs(words[asked]))
            ours = self.card.accepting_last(scores[asked])
            differ = asked[known.errors(ours, self.source.card.conventions.outputs) > known.exact]
            scores[differ] = self.source.scores(words[differ])
        return scores

    def scores_along(self, word: Code, lengths: Ints) -> Floats:
        scores = super().scores_along(word, lengths)
        scores[lengths == len(word)] = self.scores(Words.of([word]))
        return scores

    def with_card(self, card: ModelCard) -> Self:
        model = super().with_card(card)
        model.source = self.source.with_card(replace(self.source.card, vocabulary=card.vocabulary))
        return model


def verified_recurrent(
    program: RunningProgram,
    itself: RunnableClassifier,
    words: Words,
    known: KnownValues,
    origin: Description,
) -> RecurrentClassifier:
    """Raises an InputError, with the reason, unless the weights give the `known` outputs."""
    tensors, stated = stated_weights(program, itself.card)
    card = imitating_card(stated, lambda each: recurrent_readings(tensors, each), words, known)
    if card is None:
        raise InputError(f"No known architecture with these weights matches {program.name}.")
    origin = origin.assuming(match_note(program, words, known))
    if (frozen := program.runner.length) and card.conventions.pad_to is None:
        note = f"The file takes only {frozen} tokens; its weights are run on any number."
        return RecurrentClassifier.of(tensors, card, origin.assuming(note))
    if not itself.reads_empty_word:
        note = "The source cannot read the empty word, which is read from the initial state."
        origin = origin.assuming(note)
    outputs = {"outputs": card.conventions.outputs}
    model = VerifiedClassifier.of(tensors, card, origin)
    model.source = itself.with_card(itself.card.updated("verified", outputs))
    _check_other_lengths(model, model.source.with_unknown())
    return model


def departures(
    model: RecurrentClassifier, itself: RunnableClassifier, words: Words
) -> tuple[Floats, Floats]:
    """For each word, by how much more than rounding the source differs from the weights alone, and
    how much more rounding may explain there."""
    weights, rows = model.weights, itself.card.symbols.rows
    nudged = replace(weights, embedding=weights.embedding * (1 + 1e-6))
    ours, shaken = (OrdinaryForward(each, rows).scores(words) for each in (weights, nudged))
    known = KnownValues(np.nan_to_num(itself.raw_outputs(words)))
    errors = known.errors(model.card.accepting_last(ours), itself.card.conventions.outputs)
    # Some networks amplify rounding along a word. A nudge to the input shows by how much.
    amplified = 100 * np.abs(ours - shaken).max(1)
    return errors - _LONG_TOLERANCE * (1 + np.abs(ours).max(1)), amplified


def _check_other_lengths(model: RecurrentClassifier, itself: RunnableClassifier) -> None:
    words = trial_words(itself.card, _LONG_LENGTHS, 3)
    if itself.reads_empty_word:
        words = Words.stack([Words.of([()]), words])
    excess, amplified = departures(model, itself, words)
    if len(wrong := words.lengths[excess > amplified]):
        raise InputError(f"Its weights alone give other outputs on words of length {wrong.min()}.")
