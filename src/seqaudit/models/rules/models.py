"""The family of rules. Each reads texts as the model that it came from, and gives its labels."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from seqaudit.automata.machine import Machine
from seqaudit.automata.reading import Reading
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Label, Word, Words
from seqaudit.models.capabilities.classifier import CERTAIN, Classifier
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.text import TextRules


class RuleModel(Classifier):
    """Its alphabet is the rule's, or a part of it. A token such as `<unk>` joins it when needed."""

    kind = "rule"

    def __init__(
        self,
        alphabet: Alphabet,
        labels: tuple[Label, ...],
        reading: Reading,
        card: ModelCard,
        origin: Description,
    ) -> None:
        self.reading, self.description, self._whole = reading, origin, alphabet
        self.labels, self.class_names = labels, card.classes or reading.class_names
        names = self.class_names
        if names and not len(set(names)) == len(names) == len(labels):
            raise InputError(
                f"The rule has {len(labels)} classes, so it needs as many different names, "
                f"not {listing(names)}."
            )
        self.is_turned = reading.is_turned and self.is_acceptor and not card.classes
        self.unknown_token = reading.unknown if reading.unknown in alphabet.positions else None
        hidden = self.unknown_token if reading.hides_unknown else None
        self._typed = Alphabet.of(symbol for symbol in alphabet.symbols if symbol != hidden)
        self._use(self._typed)
        self._rules = _text_rules(reading)
        self.knows_its_text = self.knows_its_case = self._rules is not None
        self.reads_words = bool(self._typed.separator) or reading.split == "words"
        if reading.drops_unknown:
            self.description = origin.assuming("Symbols that the rule lacks are left out.")

    @abstractmethod
    def _scores(self, words: Words) -> Floats:
        """For words over the rule's whole alphabet."""

    def scores(self, words: Words) -> Floats:
        is_whole = self.alphabet == self._whole
        return self._scores(words if is_whole else as_rows(words, self._positions))

    def split(self, text: str) -> Word:
        return self._rules.symbols(text) if self._rules else self._typed.split_composing(text)

    def covering(self, words: Sequence[Word]) -> tuple[Classifier, Words]:
        if self.reading.drops_unknown:
            known = self.alphabet.positions
            words = [tuple(symbol for symbol in word if symbol in known) for word in words]
        return super().covering(words)

    def with_unknown(self) -> Self:
        wider = copy.copy(self)
        wider._use(self._whole)
        return wider

    def _use(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self._positions = self._whole.encode([alphabet.symbols]).symbols


class RuleClassifier(RuleModel):
    """A machine, which is certain of every answer."""

    def __init__(
        self, machine: Machine, card: ModelCard, origin: Description, reading: Reading
    ) -> None:
        if len(card.vocabulary):
            machine = machine.over(card.vocabulary.alphabet)
        self._machine, labels = machine, reading.labels or machine.labels
        if strange := [label for label in machine.labels if label not in labels]:
            raise InputError(f"The rule answers {listing(strange)}, which 'labels' does not list.")
        self._columns = np.array([labels.index(label) for label in machine.labels])
        states = getattr(machine, "size", None)
        summary = "a built-in language" if states is None else f"a machine of {states:,} states"
        super().__init__(machine.alphabet, labels, reading, card, replace(origin, summary=summary))

    @property
    def machine(self) -> Machine:
        """Over this model's alphabet."""
        return self._machine.over(self.alphabet)

    def _scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), len(self.labels)), np.float32)
        scores[np.arange(len(words)), self._columns[self._machine.classify(words)]] = CERTAIN
        return scores


def _text_rules(reading: Reading) -> TextRules | None:
    if reading.split is None:
        if (reading.case, reading.accents, reading.delete) != ("keep", "keep", None):
            raise InputError(
                "In the rule's 'reading', 'case', 'accents' and 'delete' need 'split'."
            )
        return None
    Conventions.of("read", delete=reading.delete, split=reading.split)  # which checks them
    return TextRules(
        reading.case, reading.accents, reading.delete, reading.split, reading.tokenizer
    )
