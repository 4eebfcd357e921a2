"""What results say of a proof, of an attempt at one, and of a repair."""

from collections.abc import Sequence
from typing import Literal

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import Interval
from seqaudit.core.words import Word
from seqaudit.instruments.extraction.faults.report import FaultReport

Outcome = Literal["proved", "refuted", "unknown"]
ProofMethod = Literal["boxes", "every-word"]
Group = Literal["examples", "typical", "long"]
RepairMethod = Literal["unchanged", "boxes", "faults"]


class ProofFacts(Record):
    """A proof that the checker accepted, and the limits of its claim."""

    method: ProofMethod
    covers_rounding: bool
    """False if every word was run in float64, which says nothing of float32's rounding."""
    margin: float | None
    """The least logit by which the right answer leads."""
    states: int
    boxes: int
    steps: int
    """From one box into another."""
    max_length: int | None
    within: bool
    threshold: float


class OpenTransition(Record):
    """A step of the automaton after which the boxes could not be kept safe."""

    state: int
    after: Word
    """The shortest word that leads to the state."""
    symbols: Sequence[str]
    target: int


class Attempt(Record):
    boxes: int
    """The most that were tried."""
    open_transitions: Sequence[OpenTransition]


class Verdict(FaultReport):
    outcome: Outcome
    """`unknown` may be drift in the network, or only slack in the bounds."""
    stop_reason: StopReason
    """Why the work ended."""
    proof: ProofFacts | None
    """Null unless the outcome is `proved`."""
    proved_length: int | None
    """If the outcome is `unknown`, the length up to which words are proved."""
    attempt: Attempt | None
    """If the outcome is `unknown`, how far the search for boxes got."""


class Errors(Record):
    wrong: int
    interval: Interval
    """Of the share of words that are right."""


class Agreement(Record):
    """How often a network is wrong on one group of words, before and after its repair."""

    group: Group
    words: int
    lengths: tuple[int, int]
    """The shortest and the longest."""
    majority: float
    """The share that the commonest answer gets right."""
    before: Errors
    after: Errors


class TensorMovement(Record):
    """Norms are Euclidean."""

    name: str
    shape: Sequence[int]
    norm: float
    """Before the repair."""
    distance: float
    largest: float
    """The change of a single weight."""


class Movement(Record):
    relative: float | None
    """The distance that all matrices moved, over their norm. Vectors are left out, since one large
    bias would hide all else."""
    tensors: Sequence[TensorMovement]
