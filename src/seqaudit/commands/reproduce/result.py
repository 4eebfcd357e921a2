from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import Field, SerializeAsAny, ValidationInfo, create_model, field_validator

from seqaudit.commands.base.result import Result
from seqaudit.commands.reproduce.experiments import experiment_names, part_of
from seqaudit.commands.reproduce.options import Scale
from seqaudit.core.records import Record


class Comparison(Record):
    what: str
    published: str
    ours: str


class NoDetails(Record):
    """Of a run that was interrupted before it had measured anything."""


class ReproduceResult(Result):
    command: str = "reproduce"
    experiment: str
    """Its name."""
    question: str
    """What it asks."""
    source: str
    """The work that it follows, and where the published figures are from."""
    scale: Scale
    """Whether the sizes were cut down, or are nearer the paper's."""
    stop_reason: Literal["settled", "interrupted"]
    """After Ctrl-C, the result has the rows that were finished."""
    finding: Annotated[str, Field(alias="conclusion")]
    """What was found, in a sentence or two."""
    comparisons: Sequence[Comparison]
    """The published figures beside ours."""
    differences: Sequence[str]
    """How the data and the scale differ from the source's."""
    credits: Sequence[str]
    """Who made the public data, and its licence."""
    details: SerializeAsAny[Record]
    """All measurements. Each experiment has its own type, with null for what was not reached."""

    @field_validator("details", mode="before")
    @classmethod
    def _of_its_experiment(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, Mapping) or "experiment" not in info.data:
            return given
        if not given:
            return NoDetails()
        return part_of(info.data["experiment"], "details").Details.model_validate(given)

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        kinds = [part_of(name, "details").Details for name in experiment_names()]
        described = Field(description=cls.field_descriptions()["details"])
        details = reduce(or_, [*kinds, NoDetails]), described
        whole = create_model(cls.__name__, __base__=cls, details=details)
        return whole.model_json_schema(mode="serialization")

    @property
    def citation(self) -> str:
        return self.source

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [row.model_dump() for row in self.comparisons]
