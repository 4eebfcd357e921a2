"""The judging of one property, in steps, so that several can share a budget."""

from abc import ABC, abstractmethod
from collections import Counter

from seqaudit.core.budget import Budget, StopReason
from seqaudit.core.shares import Share
from seqaudit.data.properties import Property
from seqaudit.instruments.extraction.faults.report import SearchExtent
from seqaudit.instruments.properties.result_types import (
    Outcome,
    PropertyFault,
    PropertyVerdict,
    Skip,
)

SPARE_SUSPECTS = 3
"""How many failing cases are tried at the least, in case the first is not confirmed."""

_FIRST_PIECE, _LARGEST_PIECE = 4, 2048


class Trial(ABC):
    """First `measure` until nothing is left, then `examine`. `verdict` may be asked at any time.

    Attributes:
        left: How many rows or draws are still to be tried.
        seconds: How long it has had.
        error: What went wrong in running a model, if that ended the trial.
    """

    def __init__(self, entry: Property, planned: int, measured_on: str, max_faults: int) -> None:
        self.entry = entry
        self.left = planned
        self.seconds = 0.0
        self.stop_reason: StopReason = "exhausted"
        self.error: str | None = None
        self.max_faults = max_faults
        self.cases = self.failures = 0
        self.skipped = Counter[Skip]()
        self.faults: list[PropertyFault] = []
        self.search: SearchExtent | None = None
        self.notes: list[str] = []
        self._measured_on = measured_on
        self._done = 0

    @property
    def is_measuring(self) -> bool:
        return self.left > 0 and self.error is None

    def measure(self, budget: Budget) -> None:
        """Try one more piece. After OutOfTime, the next call tries the same piece again."""
        size = min(self.left, max(_FIRST_PIECE, self._done), _LARGEST_PIECE)
        size = self._measure(slice(self._done, self._done + size), budget)
        self._done, self.left = self._done + size, self.left - size

    @property
    def searches(self) -> bool:
        """Whether `examine` may well use all the time that it is given."""
        return False

    @abstractmethod
    def _measure(self, piece: slice, budget: Budget) -> int:
        """Gives how much of the piece it took."""

    @abstractmethod
    def confirm_one(self) -> None:
        """Put a failing case into `faults` as it is, whatever the budget."""

    @abstractmethod
    def examine(self, budget: Budget) -> None:
        """Improve on `faults`, by shrinking or by a search."""

    def verdict(self) -> PropertyVerdict:
        if self.failures and not self.faults:
            self.confirm_one()
        share, tolerance = Share.counted(self.failures, self.cases), self.entry.tolerance
        outcome, doubt = self._outcome()
        low, high = share.interval
        notes = [doubt, *self.notes] if doubt else list(self.notes)
        if self.error is not None:
            notes.append(f"It was given up: {self.error}")
        elif self.cases and self.max_faults and self.searches and self.search is None:
            notes.append("No time was left to search beyond its cases.")
        is_cut = self.is_measuring and self.stop_reason != "interrupted"
        faults = {fault.text: fault for fault in sorted(self.faults, key=_brevity)}
        return PropertyVerdict(
            name=self.entry.name,
            kind=self.entry.kind,
            outcome=outcome,
            tolerance=tolerance,
            rate=share.share,
            interval=share.interval,
            cases=self.cases,
            failures=self.failures,
            straddles=bool(self.cases and tolerance) and low <= tolerance < high,
            measured_on=self._measured_on,
            skipped={reason: count for reason, count in self.skipped.items() if count},
            not_reached=self.left if self.is_measuring else 0,
            faults=list(faults.values())[: max(1, self.max_faults)],
            search=self.search,
            notes=notes,
            stop_reason="budget" if is_cut else self.stop_reason,
            seconds=round(self.seconds, 3),
        )

    def _outcome(self) -> tuple[Outcome, str | None]:
        tolerance = self.entry.tolerance
        is_over = bool(self.cases) and self.failures / self.cases > tolerance
        if self.faults and (is_over or not tolerance):
            return "fails", None
        if self.error is not None:
            return "unknown", None
        if is_over:
            return "unknown", (
                "Cases failed, but not when they were run again by an ordinary forward pass. They "
                "are near-ties, or the model's answers vary."
            )
        if self.cases:
            return "none found", None
        if not self.left:
            return "unknown", "It has no case, so nothing was tested."
        if self.stop_reason == "interrupted":
            return "unknown", "The run was interrupted before its first case."
        return "unknown", "The time ran out before its first case. Give a larger --budget."


def _brevity(fault: PropertyFault) -> tuple[bool, int, float]:
    return fault.near_tie, len(fault.word), -fault.margin
