"""A sweep's file: a grid of values, and the steps to take at each of its points."""

import itertools
import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import read_toml

MOST_JOBS = 100_000

Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Point = dict[str, Any]


class Step(BaseModel):
    """Every key but these three is an option of the command."""

    model_config = ConfigDict(extra="allow", strict=True)

    command: str
    id: Name | None = None
    columns: list[str] = []

    @property
    def name(self) -> str:
        return self.id or self.command

    @property
    def options(self) -> dict[str, Any]:
        return {key.replace("-", "_"): value for key, value in (self.model_extra or {}).items()}


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Literal[1] = 1
    threads: Annotated[int, Field(ge=1, le=1024)] = 1
    grid: dict[Name, Annotated[list[Any], Field(min_length=1)]] = {}
    exclude: list[dict[str, Any]] = []
    step: Annotated[list[Step], Field(min_length=1)]

    def points(self) -> list[Point]:
        """In the order of the file, the last axis changing fastest."""
        every = (
            dict(zip(self.grid, values, strict=True))
            for values in itertools.product(*self.grid.values())
        )
        return [
            point
            for point in every
            if not any(all(point[k] == v for k, v in rule.items()) for rule in self.exclude)
        ]


def read_plan(path: Path) -> Plan:
    data = read_toml(path)
    try:
        plan = Plan.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[-1]
        place = " ".join(str(at + 1) if isinstance(at, int) else at for at in problem["loc"])
        raise InputError(
            f"{path}, at {place!r}: {problem['msg']}. A sweep has a [grid] of lists, and a "
            "[[step]] for each command."
        ) from None
    if problem_text := _conflict(plan):
        raise InputError(f"{path}: {problem_text}")
    return plan


def _conflict(plan: Plan) -> str | None:
    names = [*plan.grid, *(step.name for step in plan.step)]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        return f"{listing(twice)} names two things. Give the step an `id` of its own."
    for axis, value in (pair for rule in plan.exclude for pair in rule.items()):
        if value not in plan.grid.get(axis, ()):
            return f"`exclude` has {axis} = {value!r}, which is not in the grid."
    jobs = math.prod(map(len, plan.grid.values())) * len(plan.step)
    if jobs > MOST_JOBS:
        return f"the grid makes {jobs:,} jobs, over the limit of {MOST_JOBS:,}."
    return None if plan.points() else "`exclude` leaves no point of the grid."
