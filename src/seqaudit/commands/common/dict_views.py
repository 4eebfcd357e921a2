"""Results as terminal text, HTML and drawings. Views read a result's dict and compute nothing."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from seqaudit.commands.base.catalogue import has_result_type, result_type_of
from seqaudit.reporting.document import Document, spans_of


def document_of(result: dict[str, Any], figures: dict[str, Any] | None = None) -> Document:
    """The view of a result. `figures` is data that only the report's figures need."""
    if has_result_type(result["command"]):
        typed = result_type_of(result["command"]).from_dict(result, figures)
        return typed.document(with_figures=True)
    view = import_module(f"seqaudit.commands.{result['command']}.view")
    document = view.document({**result, **(figures or {})})
    if not (caveats := _caveats(result)):
        return document
    return replace(document, conclusion=[*spans_of(document.conclusion), " ", " ".join(caveats)])


def _caveats(result: dict[str, Any]) -> list[str]:
    """What could change a model's answers and was not checked belongs in every conclusion."""
    models = [each for each in result.get("models") or [result.get("model")] if type(each) is dict]
    return [
        caveat if len(models) == 1 else f"{model['source']}: {caveat}"
        for model in models
        for caveat in model.get("caveats", ())
    ]
