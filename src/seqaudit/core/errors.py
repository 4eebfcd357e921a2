"""The error that users can mend."""

from collections.abc import Callable, Iterable
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the way on."""


def listing(items: Iterable[object], most: int = 6) -> str:
    """Quote the first few items for a message."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def first_line(error: BaseException) -> str:
    return str(error).strip().split("\n")[0] or type(error).__name__


def call_users(function: Callable[..., Any], name: str, noun: str, *given: Any) -> Any:
    """Whatever the user's function raises is bad input. `noun` says what it is given."""
    try:
        return function(*given)
    except (Exception, SystemExit) as error:  # a sys.exit(0) must not pass for success
        shown = ", ".join(f"{each!r:.80}" for each in given)
        raise InputError(
            f"{name} raised {type(error).__name__} on the {noun} {shown}: {error}"
        ) from error
