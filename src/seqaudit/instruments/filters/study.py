"""Every filter of a network: thresholds from one set of texts, checked on another."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.words import Ints, Word, Words
from seqaudit.instruments.filters.explanations import explain, telling_texts
from seqaudit.instruments.filters.families import families_of
from seqaudit.instruments.filters.influence import influence_of
from seqaudit.instruments.filters.negatives import Windows, negatives_of
from seqaudit.instruments.filters.records import Dropping, Explanation, Filter
from seqaudit.instruments.filters.subject import Reading, Subject, Unit
from seqaudit.instruments.filters.thresholds import dropping_at, lowest_thresholds, passing_of

USUAL_PURITY = 0.75
PURITIES = tuple(round(0.5 + step / 20, 2) for step in range(10))

_TOP_NGRAMS = 10
_WORDS_OF_A_SLOT = 6


class Study:
    """Attributes:
    thresholds: Of each filter at `purity`; infinite if it has none.
    slot_error: The most by which a winner's slots and bias differ from the forward pass's value.
    searched: In how many of the fitted texts negative n-grams were sought, at the least.
    """

    def __init__(
        self, subject: Subject, fitted: Reading, held_out: Reading, purity: float, seed: int
    ) -> None:
        self._subject, self.fitted, self.held_out, self._seed = subject, fitted, held_out, seed
        self.purity = purity
        self._influence = influence_of(subject, fitted)
        self._purities = sorted({*PURITIES, purity})
        self._by_purity = np.empty((len(self._purities), subject.weights.filters))
        self._held_out_values = np.empty(held_out.values.shape)
        self.slot_error, self.searched = 0.0, len(fitted)
        report_progress("fitting thresholds")
        for unit in subject.units():
            values = unit.activations(fitted.winners(unit))
            error = np.abs(values - fitted.values[:, unit.index]).max()
            self.slot_error = max(self.slot_error, float(error))
            fires, in_class = subject.fires(values), self._in_class(fitted, unit)
            found = lowest_thresholds(values[fires], in_class[fires], self._purities)
            self._by_purity[:, unit.index] = found
            self._held_out_values[:, unit.index] = unit.activations(held_out.winners(unit))
        self.thresholds = self._by_purity[self._purities.index(purity)]

    def dropping(self) -> tuple[Dropping, ...]:
        report_progress("dropping the n-grams under the thresholds")
        rng, values = np.random.default_rng(self._seed), self._held_out_values
        return tuple(
            dropping_at(self._subject, self.held_out, purity, values >= thresholds, rng)
            for purity, thresholds in zip(self._purities, self._by_purity, strict=True)
        )

    def explain(
        self, words: Words, written: Sequence[Word], gold: Ints | None = None
    ) -> tuple[Explanation, ...]:
        reading = self._subject.read(words, gold)
        return explain(self._subject, reading, written, self._influence.classes, self.thresholds)

    def explain_telling(self) -> tuple[Explanation, ...]:
        """Held-out texts: sure answers of each class, and sure mistakes."""
        chosen = np.array(telling_texts(self.held_out))
        words, gold = self.held_out.words[chosen], self.held_out.gold
        written = [self._subject.model.alphabet.decode(code) for code in words]
        return self.explain(words, written, None if gold is None else gold[chosen])

    def filters(self, changes: int = 1) -> Iterator[Filter]:
        """`changes` is the most slots in which a negative n-gram differs from its partner."""
        bank = None
        for unit in self._subject.units():
            report_progress(f"filter {unit.index + 1:,} of {len(self.thresholds):,}")
            if unit.bank is not bank:
                bank, windows = unit.bank, Windows(self._subject, unit.bank, self.fitted.padded)
                self.searched = min(self.searched, windows.texts)
            yield self._filter(unit, windows, changes)

    def _filter(self, unit: Unit, windows: Windows, changes: int) -> Filter:
        index, subject = unit.index, self._subject
        winners, in_class = self.fitted.winners(unit), self._in_class(self.fitted, unit)
        values, threshold = unit.activations(winners), float(self.thresholds[index])
        fires, passes = subject.fires(values), values >= threshold
        held_out = self._held_out_values[:, index] >= threshold
        best, has_threshold = unit.best_possible(), bool(np.isfinite(threshold))
        rng = np.random.default_rng([self._seed, index])
        return Filter(
            index,
            unit.width,
            unit.bias,
            subject.classes[self._influence.classes[index]],
            float(self._influence.weights[index]),
            float(self._influence.consistency[index]),
            float(fires.mean()),
            threshold if has_threshold else None,
            passing_of(passes, in_class) if has_threshold else None,
            passing_of(held_out, self._in_class(self.held_out, unit)) if has_threshold else None,
            unit.ngram(best, (winners == best).all(1).sum()),
            unit.strongest(winners[fires], _TOP_NGRAMS),
            unit.extremes(_WORDS_OF_A_SLOT),
            families_of(unit, winners[passes], in_class[passes], rng),
            *negatives_of(unit, windows, threshold, changes),
        )

    def _in_class(self, reading: Reading, unit: Unit) -> np.ndarray:
        return reading.predicted == self._influence.classes[unit.index]
