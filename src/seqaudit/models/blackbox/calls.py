"""Calling a user's function, one input at a time or on a batch."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from seqaudit.core.errors import InputError, call_users

ONE_AT_A_TIME = (
    "The function answers a batch differently from its words alone, so it is given one at a time."
)
CHANGEABLE = "The model does not always give one input the same answer. Is it in training mode?"

_BATCHED = "_seqaudit_batched"


_Function = TypeVar("_Function", bound=Callable[..., Any])


def batched(function: _Function) -> _Function:
    """Mark a function that takes a list of words and returns one answer for each."""
    setattr(function, _BATCHED, True)
    return function


def plain(value: Any) -> Any:
    """NumPy and torch values as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def unwrapped(answer: Any) -> Any:
    answer = plain(answer)
    return unwrapped(answer[0]) if isinstance(answer, list) and len(answer) == 1 else answer


def call_on_each(function: Callable[..., Any], inputs: Sequence[Any], name: str) -> list[Any]:
    """A user's function on each input, or on all at once if it is marked with `batched`."""
    if not is_batched(function):
        return [call_users(function, name, "sentence", each) for each in inputs]
    answers = call_users(lambda batch: list(function(batch)), name, "batch", list(inputs))
    return one_for_each(answers, len(inputs), name, "sentences")


def one_for_each(answers: Any, count: int, name: str, noun: str) -> list[Any]:
    """What a batched function returned for `count` inputs, as a list."""
    answers = plain(answers)
    if not isinstance(answers, list | tuple) or len(answers) != count:
        raise InputError(
            f"{name} is marked as batched, but did not return one answer for each of {count:,} "
            f"{noun}."
        )
    return list(answers)


def is_batched(function: Callable[..., Any]) -> bool:
    return bool(getattr(function, _BATCHED, False))


def are_alike(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether two lists of answers are the same, but for rounding."""
    return all(map(_is_alike, map(unwrapped, first), map(unwrapped, second)))


def _is_alike(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and are_alike(
            list(first.values()), [second[key] for key in first]
        )
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and are_alike(first, second)
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.isclose(first, second, rtol=1e-3, atol=1e-4, equal_nan=True))
    if isinstance(first, str | int):
        return bool(first == second)
    return bool(first) == bool(second)  # such as the result of re.fullmatch
