"""Shares and words as they stand in an experiment's comparisons and conclusion."""

from collections.abc import Iterable, Sequence

from seqaudit.core.shares import Share


def spelt_share(found: Share | None) -> str:
    """Such as `4.0% (3 of 75)`."""
    if found is None or found.share is None:
        return "no items"
    return f"{found.share:.1%} ({found.count:,} of {found.of:,})"


def spelt_with_interval(found: Share) -> str:
    """Such as `87.4% (83.1% to 90.7%)`."""
    low, high = found.interval
    return f"{found.share:.1%} ({low:.1%} to {high:.1%})"


def spelt_words(words: Iterable[Sequence[str]]) -> str:
    return ", ".join("".join(word) or "the empty word" for word in words) or "none"
