"""N-grams as the reports of filters write them."""

from collections.abc import Sequence
from typing import Any

from seqaudit.reporting import phrases
from seqaudit.reporting.document import Span, shaded

Fields = dict[str, Any]
Line = list[str | Span]

BEYOND = "∅"


def words_of(ngram: Fields) -> list[str]:
    return [BEYOND if word is None else phrases.symbol(word) for word in ngram["words"]]


def by_slots(ngram: Fields, full: float) -> Line:
    """Each word shaded by its slot's activation."""
    return shaded(words_of(ngram), ngram["slots"], full)


def listed(ngrams: Sequence[Fields], full: float) -> Line:
    return [part for ngram in ngrams for part in (*by_slots(ngram, full), Span(" | ", "faint"))][
        :-1
    ]


def numbers(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in values)


def scale_of(each: Fields) -> float:
    """The slot activation that gets the deepest colour in a filter's n-grams."""
    return max(abs(value) for value in each["best_possible"]["slots"])


def link_to(index: int) -> Span:
    return Span(str(index), "link", target=f"filter-{index}")
