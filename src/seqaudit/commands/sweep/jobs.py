"""The jobs that a plan stands for. A job is known by what it computes, not by its place."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from seqaudit.commands.base.catalogue import command_names, options_of
from seqaudit.commands.base.declaring import checked
from seqaudit.commands.base.input_paths import paths_in, texts_in
from seqaudit.commands.common.properties_paths import paths_named
from seqaudit.commands.sweep.plan import Plan, Point, Step
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import sha256_of
from seqaudit.data.properties import PropertyFile
from seqaudit.models.conventions.card import card_beside
from seqaudit.models.formats.python_neighbours import neighbours_of

JOBS_FOLDER = "jobs"

_SWEEP = "\0sweep"  # stands for the sweep's folder, which may move without changing any job


class _Placeholders(Template):
    braceidpattern = r"[_a-z][_a-z0-9.]*"


@dataclass(frozen=True)
class Job:
    """Attributes:
    needs: The names of the jobs whose folders it reads.
    depth: The longest chain of jobs that must end before it.
    """

    name: str
    command: str
    options: dict[str, Any]
    needs: tuple[str, ...]
    depth: int

    def folder(self, sweep: Path) -> Path:
        return sweep / JOBS_FOLDER / self.name

    def arguments(self, sweep: Path) -> dict[str, Any]:
        return _map_text(self.options, lambda text: text.replace(_SWEEP, str(sweep)))


@dataclass(frozen=True)
class Row:
    """A point of the grid, and the job of each step there. Rows may share a job."""

    point: Point
    jobs: dict[str, Job]


def rows_of(plan: Plan, path: Path) -> list[Row]:
    """`path` is the plan's file, against whose folder other paths are read."""
    digests = cache(lambda text: _digests(path.parent, text))
    rows, used = [], set[str]()
    for point in plan.points():
        values, jobs = flattened(point), dict[str, Job]()
        for number, step in enumerate(plan.step, 1):
            try:
                jobs[step.name] = job = _job(step, values, jobs, used, digests)
            except InputError as error:
                raise InputError(f"{path}, step {number}: {error}") from None
            values[step.name] = f"{_SWEEP}/{JOBS_FOLDER}/{job.name}"
        rows.append(Row(point, jobs))
    if unused := [axis for axis in plan.grid if axis not in used]:
        raise InputError(
            f'{path}: no step uses {listing(unused)}. Write {unused[0]} = "${unused[0]}" in one.'
        )
    return rows


def flattened(point: Point) -> dict[str, Any]:
    """A value that is a table gives a value for each of its keys, named `axis.key`."""
    values: dict[str, Any] = {}
    for axis, value in point.items():
        if isinstance(value, dict):
            values |= {f"{axis}.{key}": each for key, each in value.items()}
        else:
            values[axis] = value
    return values


def _job(
    step: Step,
    values: Mapping[str, Any],
    earlier: Mapping[str, Job],
    used: set[str],
    digests: Callable[[str], list[str]],
) -> Job:
    needs: dict[str, Job] = {}

    def filled(text: str) -> Any:
        template = _Placeholders(text)
        names = template.get_identifiers()
        if not template.is_valid():
            raise InputError(f"{text!r} has a stray $. Write $$ for a dollar sign.")
        if unknown := [name for name in names if name not in values]:
            raise InputError(
                f"${unknown[0]} is neither in the grid nor an earlier step. "
                f"There are {listing(values, 20) or 'none'}."
            )
        used.update(name.partition(".")[0] for name in names)
        needs.update({earlier[name].name: earlier[name] for name in names if name in earlier})
        alone = names and text in (f"${names[0]}", f"${{{names[0]}}}")
        return values[names[0]] if alone else template.substitute(values)

    options = _map_text(step.options, filled)
    _check_options(step.command, options)
    files = [digests(text) for _, value in sorted(options.items()) for text in texts_in(value)]
    identity = json.dumps([step.command, options, files], sort_keys=True, default=str)
    name = f"{step.command}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    depth = max((job.depth + 1 for job in needs.values()), default=0)
    return Job(name, step.command, options, tuple(needs), depth)


def _check_options(command: str, options: dict[str, Any]) -> None:
    """So that a slip is caught before any job runs."""
    commands = sorted(name for name in command_names() if name != "sweep")
    if command not in commands:
        raise InputError(f"there is no command {command!r}. Choose from {', '.join(commands)}.")
    if own := [name for name in ("out", "checkpoint") if name in options]:
        raise InputError(f"a step takes no {own[0]!r}, since the sweep gives each job a folder.")
    checked(options_of(command), command, (), options)


def _map_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_map_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _digests(base: Path, text: str) -> list[str]:
    """Of the files that a value names, with a model's card and the modules that a file imports."""
    found = []
    paths = paths_in(text, base)
    for path in [*paths, *(named for each in paths for named in _named_by_properties(each))]:
        try:
            files = sorted(path.iterdir()) if path.is_dir() else [path, card_beside(path)]
            if path.suffix == ".py":
                files += neighbours_of(path)
            found += [sha256_of(file) for file in files if file.is_file()]
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    return found


def _named_by_properties(path: Path) -> list[Path]:
    """A job must run again when the release that its properties compare with has changed."""
    if path.suffix.lower() == ".toml":
        with suppress(InputError):  # which the job itself reports
            entries = PropertyFile.read(path).properties
            return [named for entry in entries for named in paths_named(path.parent, entry)]
    return []
