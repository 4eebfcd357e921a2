from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Result
from seqaudit.core.records import Record


class Convention(Record):
    value: Any
    basis: Literal["assumed", "given", "read", "inferred", "verified"]


class Card(Record):
    """As its own file has it."""

    format: int
    task: str
    weights: Mapping[str, str | None]
    classes: Sequence[str] | None
    threshold: float
    conventions: Mapping[str, Convention]
    checksum: str
    vocabulary: Sequence[str | None]
    training: Mapping[str, Any]


class Settled(Record):
    """How well the model gives the outputs of `--logits`."""

    evidence: str
    words: int
    candidates: int
    verified: bool
    error: float
    undecided: Sequence[str]
    """The conventions that have other values which fit as well."""
    runner_up: str | None
    runner_up_error: float | None


class CardResult(Result):
    command: str = "card"
    model: ClassifierFacts
    card: Card
    card_file: str
    """Its name in the result's folder."""
    saved: str | None
    """Where `--save` put it."""
    can_be_saved: bool
    settlement: Settled | None
    stepped: bool
    """Whether searches can use its hidden states."""

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [{"convention": k, **v.model_dump()} for k, v in self.card.conventions.items()]
