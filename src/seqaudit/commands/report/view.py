from pathlib import PurePath

from seqaudit.commands.base.result import Result
from seqaudit.commands.report.result import ReportFigures, ReportResult
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Block,
    Document,
    Folded,
    Inline,
    Section,
    Span,
    Table,
    Text,
    spans_of,
)


def document(result: ReportResult, figures: ReportFigures | None) -> Document:
    opened = result.opened(figures)
    documents = [each.document(with_figures=True) for each in opened]
    if len(documents) == 1:
        return documents[0]
    names = _short_names([entry.folder for entry in result.results])
    by_command: dict[str, dict[str, Result]] = {}
    for name, each in zip(names, opened, strict=True):
        by_command.setdefault(each.command, {})[name] = each
    conclusions = [[Span(n), each.conclusion] for n, each in zip(names, documents, strict=True)]
    sections = [
        *(Section(command, _compared(results)) for command, results in by_command.items()),
        Section("Conclusions", [Table(["Result", "Conclusion"], conclusions)]),
        Section("Each report", list(map(_folded, names, documents)), in_terminal=False),
    ]
    kinds = ", ".join(f"{len(results):,} of {command}" for command, results in by_command.items())
    return Document(
        "seqaudit report", f"{phrases.count(len(names), 'result')}: {kinds}.", "neutral", sections
    )


def _short_names(folders: list[str]) -> list[str]:
    """The last part of each path, if that tells them apart."""
    names = [PurePath(folder).name for folder in folders]
    return names if len(set(names)) == len(names) else folders


def _compared(results: dict[str, Result]) -> list[Block]:
    figures = {name: result.headlines() for name, result in results.items()}
    columns = list(dict.fromkeys(column for own in figures.values() for column in own))
    rows: list[list[Inline]] = [
        [
            Span(name),
            Span(_model_of(results[name])),
            *(phrases.headline(column, own.get(column)) for column in columns),
        ]
        for name, own in figures.items()
    ]
    headings = [column.replace("_", " ").capitalize() for column in columns]
    return [Table(["Result", "Model", *headings], rows)] if columns else []


def _model_of(result: Result) -> str:
    """The first of several models, which is the one that the headlines are about."""
    return next((model.source for model in result.model_facts()), "")


def _folded(name: str, inner: Document) -> Folded:
    blocks: list[Block] = [Text(spans_of(inner.conclusion))]
    for section in inner.sections:
        if section.blocks:
            blocks += [Text(Span(section.title, "strong")), *section.blocks]
    return Folded([Span(name), f": {inner.title}"], blocks)
