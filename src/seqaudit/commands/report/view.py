from pathlib import PurePath
from typing import Any

from seqaudit.commands.common.dict_headlines import headlines_of, shown
from seqaudit.commands.common.dict_views import document_of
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


def document(result: dict[str, Any]) -> Document:
    entries = result["results"]
    figures = result.get("figures") or [{}] * len(entries)
    documents = [document_of(e["result"], own) for e, own in zip(entries, figures, strict=True)]
    if len(documents) == 1:
        return documents[0]
    names = _short_names([entry["folder"] for entry in entries])
    by_command: dict[str, dict[str, dict[str, Any]]] = {}
    for name, entry in zip(names, entries, strict=True):
        by_command.setdefault(entry["result"]["command"], {})[name] = entry["result"]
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


def _compared(results: dict[str, dict[str, Any]]) -> list[Block]:
    figures = {name: headlines_of(result) for name, result in results.items()}
    columns = list(next(iter(figures.values())))
    rows: list[list[Inline]] = [
        [
            Span(name),
            Span(_model_of(results[name])),
            *(shown(column, own[column]) for column in columns),
        ]
        for name, own in figures.items()
    ]
    headings = [column.replace("_", " ").capitalize() for column in columns]
    return [Table(["Result", "Model", *headings], rows)] if columns else []


def _model_of(result: dict[str, Any]) -> str:
    """Of several models, the first: the main figures are its."""
    if models := result.get("models"):
        return str(models[0]["name"])
    return str((result.get("model") or {}).get("source", ""))


def _folded(name: str, inner: Document) -> Folded:
    blocks: list[Block] = [Text(spans_of(inner.conclusion))]
    for section in inner.sections:
        if section.blocks:
            blocks += [Text(Span(section.title, "strong")), *section.blocks]
    return Folded([Span(name), f": {inner.title}"], blocks)
