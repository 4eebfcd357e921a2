"""Every filter of a network: thresholds from one set of texts, checked on another."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.budget import StopReason, report_progress
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints, Word, Words
from seqaudit.instruments.filters.explanations import explain, telling_texts
from seqaudit.instruments.filters.families import families_of
from seqaudit.instruments.filters.influence import influence_of
from seqaudit.instruments.filters.negatives import Windows, negatives_of
from seqaudit.instruments.filters.network import Network, Reading, Unit
from seqaudit.instruments.filters.result_types import (
    Accuracy,
    Dropping,
    Explanation,
    Filter,
    FilterFindings,
    Summary,
    TextCounts,
)
from seqaudit.instruments.filters.thresholds import dropping_at, lowest_thresholds, passing_of

USUAL_PURITY = 0.75
PURITIES = tuple(round(0.5 + step / 20, 2) for step in range(10))

_TOP_NGRAMS = 10
_WORDS_OF_A_SLOT = 6


class FilterAnalysis:
    """Fits each filter's threshold, which is infinite if no activation reaches the purity."""

    def __init__(
        self, network: Network, fitted: Reading, held_out: Reading, purity: float, seed: int
    ) -> None:
        self._network, self.fitted, self.held_out, self._seed = network, fitted, held_out, seed
        self.purity = purity
        self._influence = influence_of(network, fitted)
        self._purities = sorted({*PURITIES, purity})
        self._by_purity = np.empty((len(self._purities), network.weights.filters))
        self._held_out_values = np.empty(held_out.values.shape)
        self.slot_error = 0.0
        report_progress("fitting thresholds")
        for unit in network.units():
            values = unit.activations(fitted.winners(unit))
            error = np.abs(values - fitted.values[:, unit.index]).max()
            self.slot_error = max(self.slot_error, float(error))
            fires, in_class = network.fires(values), self._in_class(fitted, unit)
            found = lowest_thresholds(values[fires], in_class[fires], self._purities)
            self._by_purity[:, unit.index] = found
            self._held_out_values[:, unit.index] = unit.activations(held_out.winners(unit))
        self.thresholds = self._by_purity[self._purities.index(purity)]

    def explain(
        self, words: Words, written: Sequence[Word], gold: Ints | None = None
    ) -> tuple[Explanation, ...]:
        reading = self._network.read(words, gold)
        return explain(self._network, reading, written, self._influence.classes, self.thresholds)

    def explain_telling(self) -> tuple[Explanation, ...]:
        """Held-out texts: sure answers of each class, and sure mistakes."""
        chosen = np.array(telling_texts(self.held_out))
        words, gold = self.held_out.words[chosen], self.held_out.gold
        written = [self._network.model.alphabet.decode(code) for code in words]
        return self.explain(words, written, None if gold is None else gold[chosen])

    def findings(self, explanations: tuple[Explanation, ...], changes: int) -> FilterFindings:
        """After Ctrl-C, it holds the filters that were finished.

        Args:
            changes: The most slots in which a negative n-gram differs from its partner.
        """
        report_progress("dropping the n-grams under the thresholds")
        rng, values = np.random.default_rng(self._seed), self._held_out_values
        dropping = tuple(
            dropping_at(self._network, self.held_out, purity, values >= thresholds, rng)
            for purity, thresholds in zip(self._purities, self._by_purity, strict=True)
        )
        filters, bank, searched = [], None, len(self.fitted)
        stop_reason: StopReason = "settled"
        try:
            for unit in self._network.units():
                report_progress(f"filter {unit.index + 1:,} of {len(self.thresholds):,}")
                if unit.bank is not bank:
                    bank, windows = unit.bank, Windows(self._network, unit.bank, self.fitted.padded)
                    searched = min(searched, windows.texts)
                filters.append(self._filter(unit, windows, changes))
        except KeyboardInterrupt:
            stop_reason = "interrupted"
        return FilterFindings(
            stop_reason=stop_reason,
            purity=self.purity,
            texts=TextCounts(
                fitted=len(self.fitted),
                held_out=len(self.held_out),
                searched_for_negatives=searched,
            ),
            summary=self._summary(filters),
            accuracy=_accuracy(self.held_out),
            dropping=dropping,
            no_cost=_most_at_no_cost(dropping),
            filters=tuple(filters),
            explanations=explanations,
            separator=self._network.model.alphabet.separator,
        )

    def _filter(self, unit: Unit, windows: Windows, changes: int) -> Filter:
        index, network = unit.index, self._network
        winners, in_class = self.fitted.winners(unit), self._in_class(self.fitted, unit)
        values, threshold = unit.activations(winners), float(self.thresholds[index])
        fires, passes = network.fires(values), values >= threshold
        held_out = self._held_out_values[:, index] >= threshold
        best, has_threshold = unit.best_possible(), bool(np.isfinite(threshold))
        rng = np.random.default_rng([self._seed, index])
        negatives, negative_ngrams = negatives_of(unit, windows, threshold, changes)
        held_out_in_class = self._in_class(self.held_out, unit)
        return Filter(
            index=index,
            width=unit.width,
            bias=unit.bias,
            label=network.classes[self._influence.classes[index]],
            weight=float(self._influence.weights[index]),
            consistency=float(self._influence.consistency[index]),
            fires=float(fires.mean()),
            threshold=threshold if has_threshold else None,
            fitted=passing_of(passes, in_class) if has_threshold else None,
            held_out=passing_of(held_out, held_out_in_class) if has_threshold else None,
            best_possible=unit.ngram(best, (winners == best).all(1).sum()),
            top=unit.strongest(winners[fires], _TOP_NGRAMS),
            slots=unit.extremes(_WORDS_OF_A_SLOT),
            families=families_of(unit, winners[passes], in_class[passes], rng),
            negatives=negatives,
            negative_ngrams=negative_ngrams,
        )

    def _summary(self, filters: Sequence[Filter]) -> Summary:
        seen = [each for each in filters if each.top and each.best_possible.activation > 0]
        reached = [each.top[0].activation / each.best_possible.activation for each in seen]
        return Summary(
            filters=len(self.thresholds),
            with_threshold=int(np.isfinite(self.thresholds).sum()),
            trivial=sum(each.fitted.baseline >= self.purity for each in filters if each.fitted),
            clustered=sum(bool(each.families) for each in filters),
            with_several_families=sum(len(each.families) > 1 for each in filters),
            with_negatives=sum(bool(each.negatives) for each in filters),
            best_possible_seen=sum(each.best_possible.count > 0 for each in filters),
            best_seen_share=float(np.mean(reached)) if reached else None,
            slot_error=self.slot_error,
        )

    def _in_class(self, reading: Reading, unit: Unit) -> np.ndarray:
        return reading.predicted == self._influence.classes[unit.index]


def _most_at_no_cost(dropping: Sequence[Dropping]) -> Dropping | None:
    def is_free(row: Dropping) -> bool:
        return row.agreement == 1 if row.change is None else row.change >= 0

    free = [row for row in dropping if is_free(row) and 0 < row.dropped < 1]
    return max(free, key=lambda row: row.dropped, default=None)


def _accuracy(reading: Reading) -> Accuracy | None:
    if reading.gold is None:
        return None
    right = Share.among(reading.predicted == reading.gold)
    baseline = np.bincount(reading.gold).max() / right.of
    return Accuracy(accuracy=right.count / right.of, interval=right.interval, baseline=baseline)
