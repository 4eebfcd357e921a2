"""`sweep`: any commands over a grid of models and options, and one table of the results."""

import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import joblib

from seqaudit.commands.base.writer import check_folder
from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.commands.report.stored import read_result
from seqaudit.commands.sweep.jobs import JOBS_FOLDER, Job, Row, flattened, rows_of
from seqaudit.commands.sweep.plan import Plan, read_plan
from seqaudit.commands.sweep.runners import open_runner
from seqaudit.commands.sweep.table import as_columns, as_csv, as_parquet, cells_of
from seqaudit.commands.sweep.worker import Outcome, Site
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, existing_file
from seqaudit.core.options import at_least


class Swept(Result):
    """A result whose folder also holds the folder of each job."""

    def __init__(self, fields: Fields, folder: Path) -> None:
        table = fields["table"]
        super().__init__(
            "sweep",
            fields,
            failed=fields["jobs"]["done"] < fields["jobs"]["total"],
            files=lambda: {"table.csv": as_csv(table), "table.parquet": as_parquet(table)},
        )
        self._folder = folder

    def save(self, directory: PathLike) -> Path:
        jobs = check_folder(directory, "sweep") / JOBS_FOLDER
        for job in (self._folder / JOBS_FOLDER).glob("[!.]*"):
            if not (jobs / job.name).exists():
                scratch = jobs / f".{job.name}.copy"
                shutil.copytree(job, scratch, dirs_exist_ok=True).rename(jobs / job.name)
        return super().save(directory)


def sweep(
    file: PathLike,
    *,
    checkpoint: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Run the steps of a TOML file at every point of its grid.

    Args:
        checkpoint: The folder that keeps finished jobs, so that no later call runs them again.
            By default a temporary one.
        workers: How many jobs run at once on this machine. By default, as many as there are cores.
        scheduler: The address of a Dask scheduler, whose workers see the same files.
    """
    clock, path = Budget(), existing_file(file)
    if scheduler is not None and (workers is not None or checkpoint is None):
        raise InputError(
            "A scheduler needs a checkpoint folder that its workers can see, and takes no "
            "--workers: start them with `dask worker`."
        )
    plan = read_plan(path)
    workers = max(1, joblib.cpu_count() // plan.threads) if workers is None else workers
    at_least(1, workers=workers)
    rows = rows_of(plan, path)
    folder = check_folder(checkpoint or tempfile.mkdtemp(prefix="seqaudit-"), "sweep").absolute()
    (folder / JOBS_FOLDER).mkdir(parents=True, exist_ok=True)
    site = Site(folder, path.absolute().parent, plan.threads)

    jobs = list({job.name: job for row in rows for job in row.jobs.values()}.values())
    reused = sum(job.folder(folder).exists() for job in jobs)
    outcomes: dict[str, Outcome] = {}
    stop_reason = "exhausted"
    try:
        _run(jobs, site, workers, scheduler, outcomes)
    except KeyboardInterrupt:
        stop_reason = "interrupted"

    statuses = _statuses(jobs, site, outcomes)
    counts = Counter(statuses.values())
    options = {"workers": None if scheduler else workers, "scheduler": scheduler}
    fields = {
        "stop_reason": stop_reason,
        "axes": list(dict.fromkeys(name for row in rows for name in flattened(row.point))),
        "steps": [{"id": step.name, "command": step.command} for step in plan.step],
        "jobs": {
            "total": len(jobs),
            **{status: counts[status] for status in ("done", "failed", "skipped", "waiting")},
            "reused": reused,
            "seconds": round(sum(outcome.seconds for outcome in outcomes.values()), 4),
        },
        "table": _table(plan, rows, folder, statuses),
        "failures": [{"job": o.name, "error": o.error} for o in outcomes.values() if o.error],
        **provenance(None, clock.elapsed, options, {"file": path}),
    }
    result = Swept(fields, folder)
    if checkpoint is None:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    return result


def _run(
    jobs: list[Job], site: Site, workers: int, scheduler: str | None, outcomes: dict[str, Outcome]
) -> None:
    finished = {job.name for job in jobs if job.folder(site.sweep).exists()}
    waiting = sorted((job for job in jobs if job.name not in finished), key=lambda job: job.depth)
    failed = 0
    with open_runner(site, workers, scheduler) as run:
        for _, wave in groupby(waiting, lambda job: job.depth):
            report_progress(f"{len(finished):,} of {len(jobs):,} jobs done; waiting for workers")
            for outcome in run([job for job in wave if finished.issuperset(job.needs)]):
                outcomes[outcome.name] = outcome
                failed += outcome.error is not None
                finished.update([outcome.name] * (outcome.error is None))
                report_progress(f"{len(finished):,} of {len(jobs):,} jobs done, {failed:,} failed")
    for scratch in (site.sweep / JOBS_FOLDER).glob(".*"):  # of runs that were killed
        if scratch.name.split(".")[1] in finished:
            shutil.rmtree(scratch, ignore_errors=True)


def _statuses(jobs: list[Job], site: Site, outcomes: dict[str, Outcome]) -> dict[str, str]:
    statuses: dict[str, str] = {}
    for job in sorted(jobs, key=lambda job: job.depth):
        if job.folder(site.sweep).exists():
            statuses[job.name] = "done"
        elif job.name in outcomes:
            statuses[job.name] = "failed"
        else:
            blocked = any(statuses[name] in ("failed", "skipped") for name in job.needs)
            statuses[job.name] = "skipped" if blocked else "waiting"
    return statuses


def _table(plan: Plan, rows: Sequence[Row], folder: Path, statuses: dict[str, str]) -> Fields:
    @cache
    def figures(name: str, paths: tuple[str, ...]) -> Fields:
        return cells_of(read_result(folder / JOBS_FOLDER / name), paths)

    table = []
    for row in rows:
        cells = flattened(row.point)
        for step in plan.step:
            name = row.jobs[step.name].name
            own = {"status": statuses[name], "folder": f"{JOBS_FOLDER}/{name}"}
            if statuses[name] == "done":
                own |= figures(name, tuple(step.columns))
            cells |= {f"{step.name}.{column}": value for column, value in own.items()}
        table.append(cells)
    return as_columns(table, [*plan.grid, *(step.name for step in plan.step)])
