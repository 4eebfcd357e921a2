"""What the three kinds of property have in common, once they are opened against a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.data.properties import Kind, Property
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.instruments.properties.schedule import run_trials
from seqaudit.instruments.properties.trial import Trial

MOST_FAULTS = 20


class Cases(NamedTuple):
    """Attributes:
    words: Over the model's alphabet.
    labels: The position, among the model's labels, of the one that each word must get.
    """

    words: Words
    labels: Ints


class Claim(ABC):
    """One property. Any oracle over the alphabet and labels that it was opened with can be judged.

    Wherever `rows` is taken, it names the rows of the data that may be used. None is all of them.
    """

    kind: ClassVar[Kind]

    def __init__(self, entry: Property) -> None:
        self.entry = entry
        self.name = entry.name
        self.tolerance = entry.tolerance

    @abstractmethod
    def cases(
        self, oracle: Oracle, count: int, rng: np.random.Generator, rows: Ints | None = None
    ) -> Cases:
        """Up to `count` random cases, or OutOfTime.

        Where a case's label is the model's own answer, it is this oracle's.
        """

    @abstractmethod
    def trial(
        self, oracle: Oracle, rng: np.random.Generator, rows: Ints | None, max_faults: int
    ) -> Trial: ...

    def judge(
        self,
        oracle: Oracle,
        rng: np.random.Generator,
        rows: Ints | None = None,
        max_faults: int = MOST_FAULTS,
    ) -> PropertyVerdict:
        return judge_all([self], oracle, rng, rows, max_faults)[0]


def judge_all(
    claims: Sequence[Claim],
    oracle: Oracle,
    rng: np.random.Generator,
    rows: Ints | None = None,
    max_faults: int = MOST_FAULTS,
) -> list[PropertyVerdict]:
    """Within what is left of the oracle's budget. After Ctrl-C, `stop_reason` says so.

    With `max_faults` of 0 only the rates are measured: nothing is shrunk or searched for, and a
    failing property gets one fault as it was met.
    """
    pairs = zip(claims, rng.spawn(len(claims)), strict=True)
    trials = [claim.trial(oracle, own, rows, max_faults) for claim, own in pairs]
    run_trials(trials, oracle.budget)
    return [trial.verdict() for trial in trials]
