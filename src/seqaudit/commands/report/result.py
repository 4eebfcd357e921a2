from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.result import Result
from seqaudit.commands.report.stored import naming_damage, typed_result
from seqaudit.core.records import Record


class Entry(Record):
    folder: str
    """As it was given. A result from memory is named by its command and its place in the list."""
    result: Mapping[str, Any]
    """The whole of its `result.json`."""


class ReportFigures(Record):
    figures: Sequence[Mapping[str, Any]]
    """The `figures.json` of each result, or an empty mapping."""


class ReportResult(Result):
    FIGURE_DATA = ReportFigures

    command: str = "report"
    results: Sequence[Entry]
    """In the order in which they were given."""

    def opened(self, data: ReportFigures | None = None) -> list[Result]:
        """Each result as its own type."""
        figures = data.figures if data else [{}] * len(self.results)
        pairs = zip(self.results, figures, strict=True)
        return [typed_result(entry.result, own) for entry, own in pairs]

    def table(self) -> Iterable[Mapping[str, Any]]:
        for entry, result in zip(self.results, self.opened(), strict=True):
            yield {"folder": entry.folder, "command": result.command, **result.headlines()}

    def page(self) -> str:
        """Some damage shows only when a figure is drawn. Each result is then tried alone."""
        from seqaudit.reporting.page import render_page

        try:
            return super().page()
        except Exception:
            data = self.figure_data()
            assert isinstance(data, ReportFigures | None)
            for entry, result in zip(self.results, self.opened(data), strict=True):
                with naming_damage(entry.folder):
                    render_page(result.document(with_figures=True))
            raise
