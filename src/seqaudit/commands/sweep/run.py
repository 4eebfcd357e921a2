"""`sweep`: any commands over a grid of models and options, and one table of the results."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import joblib

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import Run
from seqaudit.commands.base.writer import locked
from seqaudit.commands.report.stored import naming_damage, read_result, typed_result
from seqaudit.commands.sweep.jobs import JOBS_FOLDER, Job, Row, flattened, rows_of
from seqaudit.commands.sweep.options import Options
from seqaudit.commands.sweep.plan import Plan, read_plan
from seqaudit.commands.sweep.result import Failure, JobCounts, StepName, SweepResult
from seqaudit.commands.sweep.runners import open_runner
from seqaudit.commands.sweep.table import (
    Columns,
    as_columns,
    table_files,
    value_at,
)
from seqaudit.commands.sweep.worker import Outcome, Site
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import existing_file
from seqaudit.core.options import at_least


@command(Options)
def sweep(options: Options) -> SweepResult:
    clock, path, scheduler = Budget(), existing_file(options.file), options.scheduler
    if scheduler is not None and options.workers is not None:
        raise InputError("A scheduler takes no --workers: start them with `dask worker`.")
    if scheduler is not None and options.checkpoint is None:
        raise InputError("A scheduler needs a checkpoint folder that its workers can see.")
    at_least(1, workers=options.workers)
    plan = read_plan(path)
    workers = options.workers or max(1, joblib.cpu_count() // plan.threads)
    rows = rows_of(plan, path)
    jobs = list({job.name: job for row in rows for job in row.jobs.values()}.values())
    folder = Path(options.checkpoint or tempfile.mkdtemp(prefix="seqaudit-")).absolute()
    site = Site(folder, path.absolute().parent, plan.threads)

    with locked(folder):
        reused = sum(job.folder(folder).exists() for job in jobs)
        outcomes, was_interrupted = _run(jobs, site, workers, scheduler)
        statuses = _statuses(jobs, folder, outcomes)
        columns = _columns(plan, rows, folder, statuses)

    counts = Counter(statuses.values())
    settings = {"workers": None if scheduler else workers, "scheduler": scheduler}
    result = SweepResult(
        stop_reason="interrupted" if was_interrupted else "exhausted",
        axes=list(dict.fromkeys(name for row in rows for name in flattened(row.point))),
        steps=[StepName(id=step.name, command=step.command) for step in plan.step],
        jobs=JobCounts(
            total=len(jobs),
            **{status: counts[status] for status in ("done", "failed", "skipped", "waiting")},
            reused=reused,
            seconds=round(sum(outcome.seconds for outcome in outcomes.values()), 4),
        ),
        table=columns,
        failures=[Failure(job=x.name, error=x.error) for x in outcomes.values() if x.error],
        run=Run.of(clock.elapsed, settings, {"file": path}),
    )
    result.attach(files=lambda: table_files(columns))
    return result.with_jobs_in(folder, is_temporary=not options.checkpoint)


def _run(
    jobs: list[Job], site: Site, workers: int, scheduler: str | None
) -> tuple[dict[str, Outcome], bool]:
    """The outcome of each job that ran, and whether the user interrupted them."""
    finished = {job.name for job in jobs if job.folder(site.sweep).exists()}
    waiting = sorted((job for job in jobs if job.name not in finished), key=lambda job: job.depth)
    outcomes, failed = dict[str, Outcome](), 0
    try:
        with open_runner(site, workers, scheduler) as run:
            site.prepare()
            for _, wave in groupby(waiting, lambda job: job.depth):
                progress = f"{len(finished):,} of {len(jobs):,} jobs done"
                report_progress(f"{progress}; waiting for workers")
                for outcome in run([job for job in wave if finished.issuperset(job.needs)]):
                    outcomes[outcome.name] = outcome
                    if outcome.error is None:
                        finished.add(outcome.name)
                    else:
                        failed += 1
                    progress = f"{len(finished):,} of {len(jobs):,} jobs done"
                    report_progress(f"{progress}, {failed:,} failed")
    except KeyboardInterrupt:
        return outcomes, True
    for scratch in (site.sweep / JOBS_FOLDER).glob(".*"):  # left by runs that were killed
        if scratch.name.split(".")[1] in finished:
            shutil.rmtree(scratch, ignore_errors=True)
    return outcomes, False


def _statuses(jobs: list[Job], folder: Path, outcomes: dict[str, Outcome]) -> dict[str, str]:
    statuses: dict[str, str] = {}
    for job in sorted(jobs, key=lambda job: job.depth):
        if job.folder(folder).exists():
            statuses[job.name] = "done"
        elif job.name in outcomes:
            statuses[job.name] = "failed"
        else:
            blocked = any(statuses[name] in ("failed", "skipped") for name in job.needs)
            statuses[job.name] = "skipped" if blocked else "waiting"
    return statuses


def _columns(plan: Plan, rows: Sequence[Row], folder: Path, statuses: dict[str, str]) -> Columns:
    @cache
    def figures(name: str, paths: tuple[str, ...]) -> dict[str, Any]:
        """A job's headlines, and the values at the dotted `paths` of its `result.json`."""
        fields = read_result(job := folder / JOBS_FOLDER / name)
        asked = {path: value_at(fields, path) for path in paths}
        with naming_damage(job):
            headlines = typed_result(fields).headlines()
            return {**headlines, **asked, "seconds": fields["run"]["seconds"]}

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
