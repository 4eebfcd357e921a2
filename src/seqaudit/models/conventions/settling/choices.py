"""Values for the conventions that are still open."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, Literal

from seqaudit.core.words import Floats, Words
from seqaudit.models.conventions.conventions import Conventions

Choice = dict[str, Any]
"""Values for some conventions."""

Readings = Callable[[Words], Iterator[tuple[Choice, Floats]]]
"""For rows as a network is fed them, its logits under each choice of its own conventions."""

InputKind = Literal["ids", "one-hot", "numbers"]

NUMBER_OFFSETS = (0.0, -1.0)
"""Keys that are counted from 1 are often fed counted from 0."""


def choices(conventions: Conventions, options: Mapping[str, Iterable[Any]]) -> list[Choice]:
    """The present value of each convention comes first, and is the only one unless it is open."""
    values = [
        dict.fromkeys([getattr(conventions, name), *(others if conventions.is_open(name) else [])])
        for name, others in options.items()
    ]
    return [dict(zip(options, chosen, strict=True)) for chosen in product(*values)]
