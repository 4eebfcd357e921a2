"""Single tests with the model's answers, and the file in which they can be run again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar

import numpy as np

from seqaudit.core.budget import StopReason
from seqaudit.core.words import Floats
from seqaudit.data.sheet import SUITE_FORMAT
from seqaudit.instruments.answers import margins
from seqaudit.instruments.stress.result_types import Case
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

Summary = TypeVar("Summary", covariant=True)


@dataclass(frozen=True)
class Outcome(Generic[Summary]):
    """What a result holds of one kind of test, with all of its failures and generated cases."""

    summary: Summary
    failures: Sequence[Case] = ()
    made: Sequence[Case] = ()
    stop_reason: StopReason = "exhausted"


class Answer(TypedDict):
    """The fields of a case that hold the model's answer."""

    model: str
    margin: float | None


def texts_of(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


def with_last(text: Text, last: str) -> Text:
    return last if isinstance(text, str) else (text[0], last)


def answers_of(model: SentenceClassifier, scores: Floats) -> list[Answer]:
    return [
        {"model": model.labels[int(np.argmax(row))], "margin": margin if model.graded else None}
        for row, margin in zip(scores, margins(scores).tolist(), strict=True)
    ]


def surest_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: -(case.margin or 0))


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
