from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.instruments.context.result_types import ContextUse


class LanguageModelFacts(ModelFacts):
    sha256: str | None


class SkippedWords(Record):
    unknown: int
    """Outside the vocabulary, and so never targets."""
    unreadable: int
    """Left out, as the model has no token for them."""


class ContextResult(Result, ContextUse):
    command: str = "context"
    model: LanguageModelFacts
    """The model, as it was run."""
    stop_reason: StopReason
    """`settled` if every target was scored; else `budget` or `interrupted`."""
    resumable: bool
    """Whether a stopped run left its scores in the cache."""
    unit: Literal["word", "character"]
    """What counted as a word."""
    words: int
    """How many the text has."""
    skipped: SkippedWords
    """How many of them could not be used."""
    notes: Sequence[str]
    """How the data was read, and which options had no effect."""

    @property
    def citation(self) -> str:
        return "Khandelwal, He, Qi and Jurafsky (2018)"

    def headlines(self) -> Mapping[str, Headline]:
        return {
            "effective_context": self.effective_context,
            "perplexity": self.perplexity,
            "targets": self.targets,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [{"curve": curve.name, **dict(x)} for curve in self.curves for x in curve.points]
