from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.core.budget import StopReason
from seqaudit.instruments.omission.result_types import Score, ScoredText, WordGroup


class OmitResult(Result):
    command: str = "omit"
    score: Score
    """What a word's score measures."""
    has_classes: bool
    """Whether the model's answer can be scored."""
    stop_reason: StopReason
    """`exhausted`; or `budget` or `interrupted`, if only a random sample was scored."""
    rows: int
    """How many texts the data has."""
    skipped: Mapping[str, int]
    """How many were left out, by reason."""
    unscored_words: int
    """How many words of the other texts have no score."""
    overall: WordGroup | None
    """All words that have a score."""
    by: Mapping[str, Sequence[WordGroup]]
    """Groups by `upos`, `deprel`, `position`, `text` (of a pair) and `word`, where they apply.
    Positions are in order, and the others have the highest mean first."""
    sentences: Sequence[ScoredText]
    """Each text with the score of each word."""
    separator: str
    """What stands between the words of a text."""
    notes: Sequence[str]
    """On how the texts were read."""
    model: ModelFacts
    """The model, as it was run."""

    @property
    def citation(self) -> str:
        return "Kádár, Chrupała and Alishahi (2017)."

    def headlines(self) -> Mapping[str, Headline]:
        return {
            "mean_score": self.overall.mean if self.overall else None,
            "words": self.overall.words if self.overall else None,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        """A row for each word."""
        for text in self.sentences:
            for at, (word, score) in enumerate(zip(text.words, text.scores, strict=True)):
                flips = None if text.label is None else at in text.flips
                yield {
                    "row": text.row,
                    "position": at,
                    "word": word,
                    "score": score,
                    "flips": flips,
                }
