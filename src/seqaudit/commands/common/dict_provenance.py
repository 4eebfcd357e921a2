"""The closing sections of every report: what was assumed, and how to run it again."""

from typing import Any

from seqaudit.reporting import phrases
from seqaudit.reporting.document import Bullets, Inline, Section, Span, Table


def provenance_sections(result: dict[str, Any]) -> list[Section]:
    model, run = result.get("model") or {}, result["run"]
    rows: list[list[Inline]] = []
    if model:
        rows.append(["Model", [Span(model["source"]), f": {model['summary']}"]])
    if names := model.get("class_names"):
        rows.append(["Its classes", ", ".join(names)])
    options = {name: value for name, value in run["options"].items() if value is not None}
    rows += [[name.replace("_", " ").capitalize(), Span(str(v))] for name, v in options.items()]
    rows.append(["Time", phrases.seconds(run["seconds"])])
    rows.append(["Versions", ", ".join(f"{name} {v}" for name, v in run["versions"].items())])
    rows += [[f"SHA-256 of {name}", Span(digest)] for name, digest in run["sha256"].items()]
    assumptions = model.get("assumptions")
    return [
        Section("Assumed of the model", [Bullets(assumptions)] if assumptions else []),
        Section("This run", [Table((), rows)], in_terminal=False),
    ]


def title_of(result: dict[str, Any]) -> str:
    source = (result.get("model") or {}).get("source")
    return f"seqaudit {result['command']}" + (f": {source}" if source else "")
