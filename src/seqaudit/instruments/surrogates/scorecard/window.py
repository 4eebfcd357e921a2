"""Whether a model reads only the start or the end of a long word."""

from bisect import bisect_left

import numpy as np

from seqaudit.automata.scorecard import Window
from seqaudit.core.budget import Budget
from seqaudit.instruments.surrogates.lessons import Answered, Asker

_WORDS = 24
_SAME = 1e-4  # logits
_FEWEST_VALUES = 8


def find_window(asker: Asker, learned: Answered, seconds: float) -> Window | None:
    """The least part of the longest words that gives the same logits as the whole."""
    order = np.argsort(-learned.words.lengths, kind="stable")
    long = learned[order[: max(_WORDS, len(order) // 20)]]
    long = long[:: max(1, len(long) // _WORDS)]
    # Bare labels, and logits that take few values, stay the same by chance.
    if len(np.unique(long.logits.round(3), axis=0)) < _FEWEST_VALUES:
        return None
    clock = Budget()

    def suffices(window: Window) -> bool:
        cut = asker.ask(window.of(long.words), seconds - clock.elapsed)
        if cut.logits.shape != long.logits.shape:
            return False
        return bool(np.abs(cut.logits - long.logits).max() < _SAME)

    def least(from_end: bool, most: int) -> Window | None:
        if most < 1 or not suffices(Window(most, from_end)):
            return None
        at = bisect_left(range(1, most), True, key=lambda n: suffices(Window(n, from_end)))
        return Window(at + 1, from_end)

    most = int(np.median(long.words.lengths)) - 1
    return least(False, most) or least(True, most)
