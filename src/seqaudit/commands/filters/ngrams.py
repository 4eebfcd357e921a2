"""N-grams as the reports of filters write them."""

from collections.abc import Sequence

from seqaudit.instruments.filters.result_types import Filter, Ngram
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Span, shaded

Line = list[str | Span]

BEYOND = "∅"


def words_of(ngram: Ngram) -> list[str]:
    return [BEYOND if word is None else phrases.symbol(word) for word in ngram.words]


def by_slots(ngram: Ngram, full: float) -> Line:
    """Each word shaded by its slot's activation."""
    return shaded(words_of(ngram), ngram.slots, full)


def listed(ngrams: Sequence[Ngram], full: float) -> Line:
    parts = [part for ngram in ngrams for part in (*by_slots(ngram, full), Span(" | ", "faint"))]
    return parts[:-1]


def numbers(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in values)


def scale_of(each: Filter) -> float:
    """The slot activation that gets the deepest colour in a filter's n-grams."""
    return max(abs(value) for value in each.best_possible.slots)


def link_to(index: int) -> Span:
    return Span(str(index), "link", target=f"filter-{index}")
