"""Reading and checking the kinds of option that many commands have."""

import warnings
from collections.abc import Iterable

from seqaudit.core.errors import InputError

_LARGEST = 2**63 - 2


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def names_in(given: str | int | Iterable[object] | None) -> tuple[str, ...]:
    """Names that are given one by one, or with commas between them."""
    several = [given] if isinstance(given, str | int) else given or ()
    names = (name.strip() for each in several for name in str(each).split(","))
    return tuple(name for name in names if name)


def at_least(least: int, **options: float | None) -> None:
    """As in `at_least(1, max_faults=n)`. An option that was not given passes."""
    for name, value in options.items():
        if value is not None and not least <= value <= _LARGEST:
            raise InputError(f"{flag(name)} must be {least} or more, not {value}.")


def warned(note: str) -> str:
    """Says at once that an option has no effect, and gives the note for the result."""
    warnings.warn(note, stacklevel=2)
    return note
