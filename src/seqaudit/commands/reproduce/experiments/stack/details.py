from collections.abc import Sequence

from seqaudit.core.records import Record


class FloatType(Record):
    """The greatest depth at which stacks of zeros, of ones and of random bits survive."""

    type: str
    significant_bits: int
    zeros: int
    ones: int
    random: int
    intact_by_depth: Sequence[float]


class Details(Record):
    types: Sequence[FloatType]
    random_stacks: int
    float32_zeros: Sequence[float] = ()
    """The stack after each push of a zero."""
