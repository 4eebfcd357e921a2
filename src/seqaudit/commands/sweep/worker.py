"""Running one job, in whichever process. Its folder appears whole or not at all."""

import contextlib
import shutil
import threading
import time
import traceback
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

import seqaudit
from seqaudit.commands.sweep.jobs import JOBS_FOLDER, Job
from seqaudit.core.errors import InputError

# The working directory and torch's settings belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Site:
    """Where jobs run.

    Attributes:
        sweep: The folder of the results.
        base: The folder against which relative paths are read.
    """

    sweep: Path
    base: Path
    threads: int

    def prepare(self) -> None:
        try:
            (self.sweep / JOBS_FOLDER).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be made: {error.strerror}.") from error

    def unfinished(self, job: Job) -> list[Path]:
        """What is left of each attempt that began and did not end."""
        return list((self.sweep / JOBS_FOLDER).glob(f".{job.name}.*"))


@dataclass(frozen=True)
class Outcome:
    name: str
    seconds: float = 0.0
    error: str | None = None


def run_job(job: Job, site: Site) -> Outcome:
    """Only Ctrl-C is raised."""
    if unseen := [p for p in (site.sweep / JOBS_FOLDER, site.base) if not p.is_dir()]:
        return Outcome(job.name, error=f"The worker cannot see {unseen[0]}. Share that folder.")
    function, folder = getattr(seqaudit, job.command), job.folder(site.sweep)
    with _ONE_AT_A_TIME, _settings(site):
        began, error = time.perf_counter(), None
        scratch = folder.with_name(f".{job.name}.{uuid.uuid4().hex}")
        try:
            if not folder.exists():  # a cluster may hand out a job twice
                scratch.mkdir()
                result = function(**job.arguments(site.sweep))
                if result.exit_status == 130:
                    raise KeyboardInterrupt
                result.save(scratch).rename(folder)
        except InputError as refusal:
            error = str(refusal)
        except (Exception, SystemExit):
            error = traceback.format_exc()
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        return Outcome(job.name, time.perf_counter() - began, None if folder.exists() else error)


@contextlib.contextmanager
def _settings(site: Site) -> Iterator[None]:
    """The same number of threads everywhere, because it decides how sums are rounded."""
    before = torch.get_num_threads()
    torch.set_num_threads(site.threads)
    try:
        with threadpool_limits(site.threads, "blas"), contextlib.chdir(site.base):
            yield
    finally:
        torch.set_num_threads(before)
