"""The closing sections of every report: what was assumed, and how to run it again."""

from seqaudit.commands.base.result import Result
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Bullets, Inline, Section, Span, Table


def provenance_sections(result: Result) -> list[Section]:
    """A result of several models describes them in its own view."""
    models, run = result.model_facts(), result.run
    model = models[0] if len(models) == 1 else None
    rows: list[list[Inline]] = []
    if model is not None:
        rows.append(["Model", [Span(model.source), f": {model.summary}"]])
        if model.class_names:
            rows.append(["Its classes", ", ".join(model.class_names)])
    options = {name: value for name, value in run.options.items() if value is not None}
    rows += [[name.replace("_", " ").capitalize(), Span(str(v))] for name, v in options.items()]
    if result.citation:
        rows.append(["Method", result.citation])
    rows.append(["Time", phrases.seconds(run.seconds)])
    rows.append(["Versions", ", ".join(f"{name} {v}" for name, v in run.versions.items())])
    rows += [[f"SHA-256 of {name}", Span(digest)] for name, digest in run.sha256.items()]
    assumptions = model.assumptions if model else ()
    return [
        Section("Assumed of the model", [Bullets(assumptions)] if assumptions else []),
        Section("This run", [Table((), rows)], in_terminal=False),
    ]


def title_of(result: Result) -> str:
    models = result.model_facts()
    return f"seqaudit {result.command}" + (f": {models[0].source}" if len(models) == 1 else "")
