"""Parts of the results of the commands that search a model's inputs."""

from typing import TYPE_CHECKING, Annotated

from seqaudit.automata.fields import AutomatonField
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.extraction.measurements import StateMap

if TYPE_CHECKING:
    from seqaudit.models.capabilities.tagger import Tagger

LARGEST_KEPT_SPEC = 200
"""The states of the largest specification that is kept for a report's figures."""


class ExamplePositions(Record):
    """At how many positions of the examples the model was judged, and was wrong."""

    positions: int
    wrong: int


class Positions(Record):
    """How a tagger or a next-event model was judged."""

    looks_ahead: bool
    """Whether an answer may depend on the symbols that follow."""
    predicts_next: bool
    """Whether its answer is the next symbol."""
    longest: int | None
    """The most symbols that it answers, if there is a limit."""
    examples: Annotated[ExamplePositions | None, OMITTED_IF_NONE] = None

    @classmethod
    def of(
        cls, model: "Tagger", longest: int | None, examples: ExamplePositions | None = None
    ) -> "Positions":
        return cls(
            looks_ahead=model.looks_ahead,
            predicts_next=model.predicts_next,
            longest=longest,
            examples=examples,
        )


class SearchFigures(Record):
    """What only the report's figures need."""

    spec_automaton: Annotated[AutomatonField | None, OMITTED_IF_NONE] = None
    state_map: Annotated[StateMap | None, OMITTED_IF_NONE] = None
