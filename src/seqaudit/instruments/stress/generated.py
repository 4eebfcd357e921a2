"""Tests made from a user's sentences by replacing one word, with labels that a rule gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.words import Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import ask
from seqaudit.instruments.shares import share_of
from seqaudit.instruments.stress.cases import (
    RULE,
    Case,
    Fields,
    Outcome,
    answers_of,
    shown,
    surest_first,
    texts_of,
    with_last,
)
from seqaudit.instruments.stress.editor import Editor, keeps_meaning
from seqaudit.instruments.stress.edits import applied
from seqaudit.instruments.stress.expectations import ALREADY_WRONG, Expectations
from seqaudit.instruments.stress.labelled import score_labelled
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

INFERENCES = ("contradiction", "entailment")


def inference_tests(
    sentences: Sequence[str], editor: Editor, variants: int, seed: int
) -> list[Case]:
    """A synonym gives an entailment; an antonym or a rival in a category, a contradiction."""
    return [
        Case((sentences[at], edited), INFERENCES[keeps_meaning(kind)], kind, RULE)
        for at, edited, kind in _variants(sentences, editor, variants, seed, as_claims=True)
    ]


def score_inferences(model: SentenceClassifier | None, made: list[Case], seed: int) -> Outcome:
    fields = {**_about(made, [case.texts[0] for case in made]), "expects": "inference"}
    if model is None or not made:
        return Outcome({**fields, "scores": None, "examples": shown(made)}, made=made)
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
    return replace(outcome, fields={**fields, "scores": outcome.fields}, made=made)


def score_consistency(
    model: SentenceClassifier, data: TaskData, rows: Ints, editor: Editor, variants: int, seed: int
) -> Outcome:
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
    fields: Fields = {**_about([], []), "expects": "same", "by_category": [], "skipped": {}}
    stop_reason = "interrupted" if answers.interrupted else "exhausted"
    if answers.skipped and not answers.interrupted:
        fields["skipped"][" or ".join(answers.skipped)] = len(found) - len(kept)
    if not len(kept):
        return Outcome({**fields, "failed": 0, "failures": []}, stop_reason=stop_reason)

    expectations, origin = Expectations(model, data), np.array([found[at][0] for at in kept])
    before, after = (answers.scores[side] for side in pairs[kept].T)
    expected = expectations.of(rows[origin], before)
    was_right, holds = (expectations.are_met(expected, scores) for scores in (before, after))
    if not was_right.all():
        fields["skipped"][ALREADY_WRONG] = int((~was_right).sum())
    cases = [
        Case(
            texts_of(with_last(whole[at], edited)),
            expectations.classes[label],
            kind,
            RULE,
            lasts[at],
            **answer,
        )
        for (at, edited, kind), label, answer in zip(
            (found[at] for at in kept), expected, answers_of(model, after), strict=True
        )
    ]
    kinds = np.array([case.category for case in cases])
    for kind in sorted(set(kinds[was_right].tolist()), key=lambda k: (not keeps_meaning(k), k)):
        own = was_right & (kinds == kind)
        changes = surest_first(cases[at] for at in np.flatnonzero(own & ~holds))
        fields["by_category"].append(
            {
                "category": kind,
                "is_test": keeps_meaning(kind),
                "changed": asdict(share_of(~holds[own], groups=origin[own])),
                "examples": [] if keeps_meaning(kind) else shown(changes[:5]),
            }
        )
    is_test = was_right & np.array([keeps_meaning(kind) for kind in kinds])
    failures = surest_first(cases[at] for at in np.flatnonzero(is_test & ~holds))
    made = [cases[at] for at in np.flatnonzero(is_test)]
    fields |= _about(made, origin[is_test].tolist())
    fields |= {"failed": len(failures), "failures": shown(failures)}
    return Outcome(fields, failures, made, stop_reason)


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


def _about(made: Sequence[Case], origins: Sequence[object]) -> Fields:
    return {
        "labelled_by": RULE,
        "made": len(made),
        "sentences": len(set(origins)),
        "kinds": dict(Counter(case.category for case in made).most_common()),
    }
