"""A stored result of a command that has no result type, with the methods that typed ones have."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from seqaudit.commands.common.dict_headlines import headlines_of
from seqaudit.commands.common.dict_views import document_of
from seqaudit.reporting.document import Document


@dataclass
class Untyped:
    command: str
    fields: Any
    figures: Any

    def headlines(self) -> dict[str, Any]:
        return headlines_of(self.fields)

    def document(self, *, with_figures: bool = False) -> Document:
        return document_of(self.fields, self.figures)

    def model_facts(self) -> list[SimpleNamespace]:
        models = self.fields.get("models") or [self.fields.get("model")]
        return [SimpleNamespace(source=each["source"]) for each in models if each]
