"""What a search for faults found."""

from dataclasses import dataclass
from typing import Any

from seqaudit.core.budget import StopReason
from seqaudit.core.ties import NEAR_TIE
from seqaudit.core.words import Label, Word


@dataclass(frozen=True)
class Trace:
    """The model's answer, its margin and the expected answer after some prefixes of a word."""

    lengths: tuple[int, ...]
    model: tuple[Label, ...]
    margins: tuple[float, ...]
    expected: tuple[Label, ...]


@dataclass(frozen=True)
class Pump:
    """The words `head + cycle * n + tail`.

    Attributes:
        first: The smallest n at which the model is wrong.
        last_tried: Every n up to this one was tried.
        wrong: For how many of them it is wrong.
    """

    head: Word
    cycle: Word
    tail: Word
    first: int
    last_tried: int
    wrong: int


@dataclass(frozen=True)
class Fault:
    """A word on which an ordinary forward pass contradicts the reference.

    Attributes:
        astray: The span of symbols, from its first to past its last, over which the run goes wrong.
        position: For a tagger, the index of the symbol at which it gives this answer. The trace
            then has its answer at each symbol of the whole word.
    """

    word: Word
    model: Label
    expected: Label
    margin: float
    astray: tuple[int, int]
    trace: Trace
    position: int | None = None

    @property
    def kind(self) -> str:
        if isinstance(self.model, bool):
            return "false accept" if self.model else "false reject"
        return "wrong class"

    @property
    def is_near_tie(self) -> bool:
        return self.margin < NEAR_TIE

    def to_dict(self) -> dict[str, Any]:
        return {
            "word": list(self.word),
            **({} if self.position is None else {"position": self.position}),
            "model": self.model,
            "expected": self.expected,
            "margin": self.margin,
            "kind": self.kind,
            "near_tie": self.is_near_tie,
            "astray": list(self.astray),
            "trace": as_lists(self.trace),
        }


@dataclass(frozen=True)
class Family:
    """Faults with one cause: the same repeated cycle, or the same transition. Shortest first."""

    faults: tuple[Fault, ...]
    pump: Pump | None


@dataclass(frozen=True)
class Findings:
    """Attributes:
    exhaustive_length: Every word of the domain up to this length was tried; -1 if none was.
    exhaustive_words: How many words that is.
    exhaustive_wrong: On how many of them the model is wrong.
    work: Steps of a recurrent model, or queries of any other.
    sweeps: Against a counter machine, the first failures on families such as a^n b^n.
    """

    families: tuple[Family, ...]
    stop_reason: StopReason
    exhaustive_length: int
    exhaustive_words: int
    exhaustive_wrong: int
    work: int
    work_unit: str
    sweeps: tuple[dict[str, Any], ...] = ()

    @property
    def faults(self) -> list[Fault]:
        return [fault for family in self.families for fault in family.faults]

    def to_dict(self, cases_field: str) -> dict[str, Any]:
        return {
            cases_field: [
                {**fault.to_dict(), "family": number}
                for number, family in enumerate(self.families)
                for fault in family.faults
            ],
            "families": [
                {"kind": family.faults[0].kind, "pump": family.pump and as_lists(family.pump)}
                for family in self.families
            ],
            "sweeps": list(self.sweeps),
            "search": {
                "stop_reason": self.stop_reason,
                "exhaustive_length": self.exhaustive_length,
                "exhaustive_words": self.exhaustive_words,
                "exhaustive_wrong": self.exhaustive_wrong,
                "work": self.work,
                "work_unit": self.work_unit,
            },
        }


def as_lists(record: object) -> dict[str, Any]:
    return {name: list(v) if isinstance(v, tuple) else v for name, v in vars(record).items()}
