"""Handing jobs to local processes or to a Dask cluster. Outcomes come as the jobs end."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any

import joblib

from seqaudit.commands.sweep.jobs import Job
from seqaudit.commands.sweep.worker import Outcome, Site, run_job
from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra

Runner = Callable[[Sequence[Job]], Iterator[Outcome]]

_PATIENCE = 10  # seconds to wait for a scheduler
_WATCH_EVERY = 0.5  # seconds
_DIED = "The process died while running this job. It may have run out of memory."


@contextmanager
def open_runner(site: Site, workers: int, scheduler: str | None) -> Iterator[Runner]:
    if scheduler is None:
        yield partial(_locally, site, workers)
        return
    distributed = import_extra("distributed", "distributed", "--scheduler")
    try:
        client = distributed.Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Start one with "
            "`dask scheduler`, and workers with `dask worker ADDRESS --nthreads 1`."
        ) from error
    with client:
        yield partial(_on_cluster, site, distributed, client)


def _locally(site: Site, workers: int, jobs: Sequence[Job]) -> Iterator[Outcome]:
    """A process that dies takes the pool with it. The jobs then under way are tried alone."""
    waiting = {job.name: job for job in jobs}
    while waiting:
        # With n_jobs=1 joblib would stay in this process, which a job must not be able to kill.
        pool = joblib.Parallel(
            max(2, workers),
            return_as="generator_unordered",
            batch_size=1,
            initializer=_end_with_parent,
            initargs=(os.getpid(),),
        )
        batch = list(waiting.values())[: 1 if workers == 1 else None]
        try:
            for outcome in pool(joblib.delayed(run_job)(job, site) for job in batch):
                del waiting[outcome.name]
                yield outcome
        except BrokenProcessPool:
            batch = [job for job in batch if job.name in waiting]
            suspects = [job for job in batch if site.unfinished(job)] or batch[:1]
            for job in suspects:
                del waiting[job.name]
                for scratch in site.unfinished(job):
                    shutil.rmtree(scratch, ignore_errors=True)
                alone = workers == 1
                yield from [Outcome(job.name, error=_DIED)] if alone else _locally(site, 1, [job])


def _end_with_parent(parent: int) -> None:
    """Run in each new worker. A sweep that is killed has no chance to stop its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_EVERY)
        os._exit(1)

    if os.name == "posix":  # where a process whose parent has died is given another
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    site: Site, distributed: Any, client: Any, jobs: Sequence[Job]
) -> Iterator[Outcome]:
    """Dask gives the jobs of a lost worker to another, and gives up on one that kills several."""
    run = uuid.uuid4().hex[:8]  # or a failure that the scheduler remembers would not be tried again
    names = {
        client.submit(partial(run_job, job, site), key=f"{job.name}-{run}"): job.name
        for job in jobs
    }
    for future in distributed.as_completed(names, loop=client.loop):
        try:
            yield future.result()
        except distributed.KilledWorker:
            yield Outcome(names[future], error=_DIED)
        except Exception as error:  # such as a worker without seqaudit, or a lost scheduler
            yield Outcome(names[future], error=f"The cluster could not run this job: {error!r}")
