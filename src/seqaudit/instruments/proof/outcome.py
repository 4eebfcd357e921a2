"""What results say of a proof, of an attempt at one, and of a repair."""

from collections.abc import Sequence
from typing import Annotated, Literal

from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.core.shares import Interval
from seqaudit.core.words import Word
from seqaudit.instruments.extraction.faults.report import FaultReport

Outcome = Literal["proved", "refuted", "unknown"]
ProofMethod = Literal["boxes", "every-word"]
Group = Literal["examples", "typical", "long"]
RepairMethod = Literal["unchanged", "boxes", "faults", "compiled", "graft"]


class PropertyFacts(Record):
    """A one-sided claim: all these words get this label."""

    name: str
    words: str
    """As a regex, or else as the table of its automaton."""
    label: str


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
    domain: Annotated[str | None, OMITTED_IF_NONE] = None
    """What `within` accepts: as a regex, or else as the table of its automaton."""
    left_out: Annotated[str | None, OMITTED_IF_NONE] = None
    """Symbols that the model reads, but that no word of the claim holds."""
    framing: Annotated[str | None, OMITTED_IF_NONE] = None
    """The padding and cutting that the proof covers, and relies on."""
    property: Annotated[PropertyFacts | None, OMITTED_IF_NONE] = None
    """The property that is proved, where the claim is not a whole SPEC."""


class CodeComparison(Record):
    """How far the code that runs the weights, such as a module, was compared with them."""

    words: int
    longest: int
    differs_at: int | None
    """The length of the shortest word on which the two give other outputs, if there is one."""

    @property
    def caveat(self) -> str:
        if self.differs_at is not None:
            return (
                "The code that runs the weights gives other outputs than they do on a word of "
                f"{self.differs_at:,} symbols, so no proof of them holds for it. If it cuts its "
                "input, say where with --truncate-to and --truncate, or give --max-length."
            )
        return (
            "A proof is of the weights, not of the code that runs them. The two were only "
            f"compared, on {self.words:,} words of up to {self.longest:,} symbols, and agreed."
        )


def least_assuring(comparisons: Sequence[CodeComparison]) -> CodeComparison | None:
    return min(comparisons, key=lambda each: (each.differs_at is None, each.longest), default=None)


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
    read_alike: Annotated[Sequence[Word] | None, OMITTED_IF_NONE] = None
    """Words that should get different answers, but that the network is fed as the same tokens."""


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
