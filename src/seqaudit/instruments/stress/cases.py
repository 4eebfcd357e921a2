"""Single tests with the model's answers, and the file in which they can be run again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from seqaudit.core.words import Floats
from seqaudit.data.task_files import SUITE_FORMAT
from seqaudit.instruments.answers import margins
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

RULE = "rule"
MOST_SHOWN = 200

Fields = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """Attributes:
    labelled_by: `RULE` if no person gave the `expected` label.
    original: The last text as it was before an edit.
    margin: The logit by which the model prefers its answer. None if it gives bare labels.
    """

    texts: tuple[str, ...]
    expected: str
    category: str | None = None
    labelled_by: str | None = None
    original: str | None = None
    model: str | None = None
    margin: float | None = None


@dataclass(frozen=True)
class Outcome:
    """Of one kind of test.

    Attributes:
        fields: What the result holds of it.
        made: The tests that it generated.
    """

    fields: Fields
    failures: Sequence[Case] = ()
    made: Sequence[Case] = field(default_factory=list)
    stop_reason: str = "exhausted"


def texts_of(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


def with_last(text: Text, last: str) -> Text:
    return last if isinstance(text, str) else (text[0], last)


def answers_of(model: SentenceClassifier, scores: Floats) -> list[Fields]:
    """The fields `model` and `margin` of a case, for each row of logits."""
    return [
        {"model": model.labels[int(np.argmax(row))], "margin": margin if model.graded else None}
        for row, margin in zip(scores, margins(scores).tolist(), strict=True)
    ]


def surest_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: -(case.margin or 0))


def shown(cases: Sequence[Case]) -> list[Fields]:
    return [{**asdict(case), "texts": list(case.texts)} for case in cases[:MOST_SHOWN]]


def as_suite(cases: Iterable[Case]) -> str:
    """JSON lines that `stress --data` reads."""
    lines = []
    for case in cases:
        names = ("text",) if len(case.texts) == 1 else ("premise", "hypothesis")
        record = {
            **dict(zip(names, case.texts, strict=True)),
            "label": case.expected,
            **{name: getattr(case, name) for name in ("category", "labelled_by", "original")},
            "answered": case.model,
            "suite_format": SUITE_FORMAT,
        }
        lines.append(json.dumps({k: v for k, v in record.items() if v is not None}) + "\n")
    return "".join(lines)
