"""The user's own function from a text to the token ids that a network is fed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

from seqaudit.core.errors import InputError, call_users
from seqaudit.core.words import Word

_TRIED_REPEATS = (1, 3, 700)


class Prepare:
    """Gives each id as a token of a numbered vocabulary, where row 7 is named "7"."""

    def __init__(self, function: Callable[[str], Any], name: str) -> None:
        self._function, self.name = function, name

    def __call__(self, text: str) -> Word:
        ids = call_users(self._function, self.name, "text", text)
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if isinstance(ids, list | tuple) and len(ids) == 1 and hasattr(ids[0], "__len__"):
            ids = ids[0] if isinstance(ids[0], str) else list(ids[0])  # a batch of one
        if isinstance(ids, list | tuple) and all(isinstance(each, Real) for each in ids):
            with suppress(ValueError, OverflowError):  # NaN and infinity
                return tuple(str(int(each) if each == int(each) else float(each)) for each in ids)
        raise InputError(
            f"{self.name} returned {ids!r:.60}, where a list of token ids was expected."
        )

    def lengths(self, samples: Iterable[str]) -> set[int]:
        """Those of its results for short and very long texts. Empty if it takes no sample."""
        for sample in samples:
            with suppress(InputError):
                glue = " " if len(sample) > 1 else ""
                lengths = {len(self(glue.join([sample] * n))) for n in _TRIED_REPEATS}
                with suppress(InputError):
                    lengths.add(len(self(" ".join([sample] * _TRIED_REPEATS[-1]))))
                return lengths
        return set()
