"""Which examples are so long that one of them could use up a budget."""

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Words

ALWAYS_AFFORDABLE = 1_000
"""No word of up to this many symbols is overlong."""

_SYMBOLS_A_SECOND = (100, 1_000)  # of the budget
_TIMES_THE_MEDIAN = 10


def are_overlong(words: Words, budget: Budget) -> Bools:
    """Those far longer than most, or than the budget allows for.

    A batch takes as many steps as its longest word, and splices hand that length on.
    """
    if words.longest <= ALWAYS_AFFORDABLE:
        return np.zeros(len(words), bool)
    least, most = (rate * budget.seconds for rate in _SYMBOLS_A_SECOND)
    usual = _TIMES_THE_MEDIAN * float(np.quantile(words.lengths, 0.5, method="lower"))
    return words.lengths > max(ALWAYS_AFFORDABLE, min(max(usual, least), most))


def without_overlong(words: Words, budget: Budget) -> Words:
    return words[~are_overlong(words, budget)]
