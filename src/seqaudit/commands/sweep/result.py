import shutil
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr

from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.base.writer import locked
from seqaudit.core.files import PathLike
from seqaudit.core.records import Record


class StepName(Record):
    id: str
    """What the names of its columns begin with."""
    command: str


class JobCounts(Record):
    total: int
    done: int
    failed: int
    skipped: int
    """Those that needed a job which failed."""
    waiting: int
    """Those that an interruption kept from running."""
    reused: int
    """Those that an earlier run had done."""
    seconds: float
    """The time that this run's jobs took together."""


class Failure(Record):
    job: str
    error: str


class SweepResult(Result):
    command: str = "sweep"
    stop_reason: Literal["exhausted", "interrupted"]
    """Whether every job was tried."""
    axes: Sequence[str]
    """The columns that say which point of the grid a row is."""
    steps: Sequence[StepName]
    """In the order of the file."""
    jobs: JobCounts
    """How many jobs there are, and how they ended. Points may share a job."""
    columns: Mapping[str, Sequence[Headline]] = Field(alias="table")
    """A value for each point: the axes, and each step's status, folder, headlines and seconds."""
    failures: Sequence[Failure]
    """The error of each job that failed."""

    _checkpoint: Path | None = PrivateAttr(None)

    @property
    def failed(self) -> bool:
        return self.jobs.done < self.jobs.total

    def table(self) -> Iterable[Mapping[str, Any]]:
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def with_jobs_in(self, checkpoint: Path, *, is_temporary: bool) -> Self:
        """A temporary folder lasts as long as this result."""
        self._checkpoint = checkpoint
        if is_temporary:
            weakref.finalize(self, shutil.rmtree, checkpoint, ignore_errors=True)
        return self

    def save(self, directory: PathLike) -> Path:
        """Write the result and its tables, and copy the folder of each job. Gives the folder."""
        with locked(Path(directory)):
            folder = super().save(directory)
            missing = [name for name in self._job_folders() if not (folder / name).exists()]
            if self._checkpoint is not None and self._checkpoint.is_dir():
                for name in missing:
                    job = folder / name
                    scratch = job.with_name(f".{job.name}.copy")
                    shutil.copytree(self._checkpoint / name, scratch, dirs_exist_ok=True).rename(
                        job
                    )
            elif missing:
                warnings.warn(
                    "The jobs' folders are gone. Give `sweep` a checkpoint to keep them.",
                    stacklevel=2,
                )
        return folder

    def _job_folders(self) -> set[str]:
        return {
            str(row[f"{step.id}.folder"])
            for row in self.table()
            for step in self.steps
            if row[f"{step.id}.status"] == "done"
        }
