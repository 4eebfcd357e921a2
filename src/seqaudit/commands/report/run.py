"""`report`: saved results drawn again, alone or side by side."""

import os
from collections.abc import Iterable
from typing import Any

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import Run
from seqaudit.commands.base.result import Result
from seqaudit.commands.report.options import Options
from seqaudit.commands.report.result import Entry, ReportFigures, ReportResult
from seqaudit.commands.report.stored import naming_damage, read_figures, read_result, typed_result
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError

MOST_RESULTS = 500


@command(Options)
def report(options: Options) -> ReportResult:
    clock, sources = Budget(), _sources(options.directories)
    entries, figures = [], []
    for place, source in enumerate(sources, 1):
        entry, own_figures = _entry(source, place)
        with naming_damage(entry.folder):
            opened = typed_result(entry.result, own_figures)
            opened.headlines()
            opened.document(with_figures=True)
        entries.append(entry)
        figures.append(own_figures)
    folders = [source for source in sources if isinstance(source, str)]
    result = ReportResult(results=entries, run=Run.of(clock.elapsed, {"directories": folders}))
    return result.attach(figure_data=lambda: ReportFigures(figures=figures))


def _sources(given: object) -> list[Result | str]:
    """Each result and each folder once."""
    if isinstance(given, Result | str | dict) or not isinstance(given, Iterable):
        given = [given]
    sources: dict[object, Result | str] = {}
    for each in given:
        if isinstance(each, Result):
            sources[id(each)] = each
        elif isinstance(each, str | os.PathLike):
            sources[os.path.realpath(each)] = os.fspath(each)
        else:
            raise InputError(f"`report` takes results or their folders, not {each!r:.60}.")
    if not 1 <= len(sources) <= MOST_RESULTS:
        raise InputError(f"Give from 1 to {MOST_RESULTS} results, not {len(sources):,}.")
    return list(sources.values())


def _entry(source: Result | str, place: int) -> tuple[Entry, dict[str, Any]]:
    """With the data of its figures."""
    if isinstance(source, str):
        return Entry(folder=source, result=read_result(source)), read_figures(source)
    data = source.figure_data()
    entry = Entry(folder=f"{source.command} {place}", result=source.to_dict())
    return entry, {} if data is None else data.model_dump(mode="json")
