"""Tests made from a user's sentences by replacing one word, with labels that a rule gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seqaudit.core.budget import StopReason, report_progress
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import ask
from seqaudit.instruments.stress.cases import Outcome, answers_of, surest_first, texts_of, with_last
from seqaudit.instruments.stress.editor import Editor, keeps_meaning
from seqaudit.instruments.stress.edits import applied
from seqaudit.instruments.stress.expectations import ALREADY_WRONG, Expectations
from seqaudit.instruments.stress.labelled import score_labelled
from seqaudit.instruments.stress.result_types import (
    MOST_SHOWN,
    RULE,
    AnswerChanges,
    Case,
    Consistency,
    Inferences,
)
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text


def inference_tests(
    sentences: Sequence[str], editor: Editor, variants: int, seed: int
) -> list[Case]:
    """A synonym gives an entailment; an antonym or a rival in a category, a contradiction."""
    return [
        Case(
            texts=(sentences[at], edited),
            expected="entailment" if keeps_meaning(kind) else "contradiction",
            category=kind,
            labelled_by=RULE,
        )
        for at, edited, kind in _variants(sentences, editor, variants, seed, as_claims=True)
    ]


def score_inferences(
    model: SentenceClassifier | None, made: list[Case], seed: int
) -> Outcome[Inferences]:
    counts = _counts(made, [case.texts[0] for case in made])
    if model is None or not made:
        return Outcome(Inferences(**counts, scores=None, examples=made[:MOST_SHOWN]), made=made)
    classes = tuple(sorted({case.expected for case in made}))
    suite = TaskData(
        texts={n: [c.texts[at] for c in made] for at, n in enumerate(("premise", "hypothesis"))},
        choices={},
        labels=np.array([classes.index(case.expected) for case in made]),
        classes=classes,
        extras={"category": [str(c.category) for c in made], "labelled_by": [RULE] * len(made)},
        part=np.zeros(len(made), np.int64),
        parts=("substitutions",),
    )
    outcome = score_labelled(model, suite, np.arange(len(made)), None, seed)
    summary = Inferences(**counts, scores=outcome.summary)
    return Outcome(summary, outcome.failures, made, outcome.stop_reason)


def score_consistency(
    model: SentenceClassifier, data: TaskData, rows: Ints, editor: Editor, variants: int, seed: int
) -> Outcome[Consistency]:
    """A synonym should keep a classifier's answer. Of other words, no rule says what they do."""
    whole = [data.text(row) for row in rows]
    lasts = [texts_of(text)[-1] for text in whole]
    found = list(_variants(lasts, editor, variants, seed, as_claims=False))
    # Each original stands before its variants, so that Ctrl-C leaves whole comparisons.
    texts: dict[Text, int] = {}
    places = [
        [texts.setdefault(text, len(texts)) for text in (whole[at], with_last(whole[at], edited))]
        for at, edited, _ in found
    ]
    answers = ask(model, list(texts), "asking the model")
    answered = np.full(len(texts), -1)
    answered[answers.rows] = np.arange(len(answers.rows))
    pairs = answered[np.array(places, np.int64).reshape(-1, 2)]
    kept = np.flatnonzero((pairs >= 0).all(1))
    skipped = {}
    stop_reason: StopReason = "interrupted" if answers.interrupted else "exhausted"
    if answers.skipped and not answers.interrupted:
        skipped[" or ".join(answers.skipped)] = len(found) - len(kept)
    if not len(kept):
        return Outcome(Consistency(**_counts([], []), skipped=skipped), stop_reason=stop_reason)

    expectations, origin = Expectations(model, data), np.array([found[at][0] for at in kept])
    before, after = (answers.scores[side] for side in pairs[kept].T)
    expected = expectations.of(rows[origin], before)
    was_right, holds = (expectations.are_met(expected, scores) for scores in (before, after))
    if not was_right.all():
        skipped[ALREADY_WRONG] = int((~was_right).sum())
    cases = [
        Case(
            texts=texts_of(with_last(whole[at], edited)),
            expected=expectations.classes[label],
            category=kind,
            labelled_by=RULE,
            original=lasts[at],
            **answer,
        )
        for (at, edited, kind), label, answer in zip(
            (found[at] for at in kept), expected, answers_of(model, after), strict=True
        )
    ]
    kinds, by_category = np.array([case.category for case in cases]), []
    for kind in sorted(set(kinds[was_right].tolist()), key=lambda k: (not keeps_meaning(k), k)):
        own = was_right & (kinds == kind)
        changes = surest_first(cases[at] for at in np.flatnonzero(own & ~holds))
        by_category.append(
            AnswerChanges(
                category=kind,
                is_test=keeps_meaning(kind),
                changed=Share.among(~holds[own], groups=origin[own]),
                examples=[] if keeps_meaning(kind) else changes[:5],
            )
        )
    is_test = was_right & np.array([keeps_meaning(kind) for kind in kinds])
    failures = surest_first(cases[at] for at in np.flatnonzero(is_test & ~holds))
    made = [cases[at] for at in np.flatnonzero(is_test)]
    summary = Consistency(
        **_counts(made, origin[is_test].tolist()),
        by_category=by_category,
        skipped=skipped,
        failed=len(failures),
        failures=failures[:MOST_SHOWN],
    )
    return Outcome(summary, failures, made, stop_reason)


def _variants(
    texts: Sequence[str], editor: Editor, most: int, seed: int, as_claims: bool
) -> Iterator[tuple[int, str, str]]:
    """The position of a text, what is made of it, and by which kind of edit."""
    rng = np.random.default_rng(seed)
    for at, text in enumerate(texts):
        if at % 1000 == 0:
            report_progress(f"replacing words: {at:,} of {len(texts):,} texts")
        for edit in editor.substitutions(text, most, rng, as_claims):
            yield at, applied(text, [edit]), edit.kind


def _counts(made: Sequence[Case], origins: Sequence[object]) -> dict[str, Any]:
    """The arguments that both kinds of `Substitutions` take."""
    kinds = dict(Counter(case.category for case in made).most_common())
    return {"made": len(made), "sentences": len(set(origins)), "kinds": kinds}
