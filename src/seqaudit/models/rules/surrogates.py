"""Scorecards and weighted automata as classifiers."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.machine import VERDICTS
from seqaudit.automata.reading import Reading
from seqaudit.automata.scorecard import Scorecard
from seqaudit.automata.weighted import WeightedAutomaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Words
from seqaudit.data.vocabulary import special_role
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.rules.models import RuleModel

_OTHER = "<any other>"


class SurrogateClassifier(RuleModel):
    """A rule that adds up evidence."""

    def __init__(
        self,
        rule: Scorecard | WeightedAutomaton,
        card: ModelCard,
        origin: Description,
        reading: Reading,
    ) -> None:
        self._rule, self.window, alphabet = rule, rule.window, rule.alphabet
        if isinstance(rule, Scorecard):
            summary, labels, names = f"a scorecard of {rule.size:,} lines", rule.labels, rule.names
            reading = _with_other_symbols(rule, reading)
            if reading.unknown == _OTHER:
                alphabet = Alphabet((*alphabet.symbols, _OTHER))
        else:
            summary, names = f"a weighted automaton of {rule.size:,} states", rule.labels
            labels = reading.labels or (VERDICTS if len(names) == 2 else names)
            if reading.admits_unknown:
                reading = replace(reading, drops_unknown=True)
        if len(labels) != len(names):
            raise InputError(f"The rule has {len(names)} classes, but its 'reading' has not.")
        is_nameless = names == tuple(map(str, range(len(names))))
        reading = replace(reading, class_names=None if is_nameless else names)
        about = replace(origin, summary=summary)
        if window := rule.window:
            side = "last" if window.from_end else "first"
            about = about.assuming(f"It reads the {side} {window.size:,} symbols of a longer word.")
        super().__init__(alphabet, labels, reading, card, about)
        if len(card.vocabulary) and card.vocabulary.alphabet != self.alphabet:
            raise InputError(f"The rule has its own alphabet: {listing(self.alphabet.symbols)}.")

    def _scores(self, words: Words) -> Floats:
        return self._rule.scores(words).astype(np.float32)


def _with_other_symbols(rule: Scorecard, reading: Reading) -> Reading:
    """A symbol that it has never met is in no line's set, unless its model would not read it."""
    if reading.unknown is not None or reading.drops_unknown:
        return reading
    if rule.unknown is not None:
        return replace(
            reading, unknown=rule.unknown, hides_unknown=bool(special_role(rule.unknown))
        )
    if reading.admits_unknown or reading.labels is None:
        return replace(reading, unknown=_OTHER, hides_unknown=True)
    return reading
