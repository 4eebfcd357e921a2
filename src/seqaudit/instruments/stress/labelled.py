"""A model's accuracy on labelled tests, by label and by category, beside a constant answer's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import ask
from seqaudit.instruments.majority import Majority
from seqaudit.instruments.stress.cases import Answer, Outcome, answers_of, surest_first, texts_of
from seqaudit.instruments.stress.result_types import (
    MOST_SHOWN,
    RULE,
    Case,
    CategoryScore,
    LabelScore,
    Scores,
)
from seqaudit.instruments.stress.sampling import stratified_order, weights_of
from seqaudit.models.capabilities.labels import match_labels
from seqaudit.models.capabilities.sentences import SentenceClassifier

MAX_CATEGORIES = 1000


def score_labelled(
    model: SentenceClassifier, data: TaskData, rows: Ints, sample: int | None, seed: int
) -> Outcome[Scores]:
    """Shares are weighted, so that those of a sample estimate those of all `rows`."""
    obstacles = model.obstacles([data.text(row) for row in rows])
    skipped = dict(Counter(filter(None, obstacles)))
    rows = rows[np.array([obstacle is None for obstacle in obstacles], bool)]
    if not len(rows):
        raise InputError(f"The model can read no row: all are {' or '.join(skipped)}.")
    gold, notes = data.gold[rows], []
    names, category = _numbered(data.extras.get("category"), rows)
    if len(names) > MAX_CATEGORIES:
        notes.append(f"The {len(names):,} categories are ignored: the limit is {MAX_CATEGORIES:,}.")
        names, category = _numbered(None, rows)

    # Every stratum needs a row in the sample, so the finest grouping that allows this is taken.
    choices = category * len(data.classes) + gold, gold, 0 * gold
    numbered = (np.unique(choice, return_inverse=True)[1] for choice in choices)
    strata = next(each for each in numbered if each.max() < (sample or len(rows)))
    order = stratified_order(strata, np.random.default_rng(seed))[:sample]
    answers = ask(model, [data.text(row) for row in rows[order]], "asking the model")
    if not len(drawn := order[answers.rows]):
        raise KeyboardInterrupt
    if unseen := int((~np.isin(strata, strata[drawn])).sum()):
        notes.append(f"No row like {unseen:,} of them was reached, so the figures leave those out.")

    match, given = match_labels(data.classes, model, data.other_labels), answers.scores.argmax(1)
    right, weights = match.fits[gold[drawn], given], weights_of(strata, drawn)
    # The variants of one sentence, and the hypotheses of one premise, tend to fail together.
    firsts = next(iter(data.texts.values()))
    origins = zip(data.extras.get("original", firsts), firsts, strict=True)
    groups = _numbered([original or first for original, first in origins], rows)[1]

    def accuracy(own: Ints) -> Share:
        return Share.among(right[own], weights[own], groups[drawn[own]])

    by_label = [
        LabelScore(
            label=data.classes[label],
            rows=int((gold == label).sum()),
            accuracy=accuracy(own),
            answers=dict(Counter(model.labels[at] for at in given[own]).most_common()),
        )
        for label, own in _members(gold[drawn])
    ]
    sizes = np.bincount(category).tolist()
    constant = np.bincount(category, gold == np.bincount(gold).argmax()) / sizes
    by_category = [
        CategoryScore(
            category=names[at], rows=sizes[at], accuracy=accuracy(own), majority=constant[at]
        )
        for at, own in _members(category[drawn])
        if any(names)
    ]
    wrong = zip(rows[drawn[~right]], answers_of(model, answers.scores[~right]), strict=True)
    failures = surest_first(_case(data, row, answer) for row, answer in wrong)
    makers = data.extras.get("labelled_by")
    scores = Scores(
        rows=len(rows),
        strata=int(strata.max()) + 1,
        accuracy=accuracy(np.arange(len(drawn))),
        balanced=float(np.mean([each.accuracy.share or 0 for each in by_label])),
        majority=Majority.of(data, rows),
        by_label=by_label,
        by_category=sorted(by_category, key=lambda each: each.accuracy.share or 0),
        rule_labelled=sum(makers[row] == RULE for row in rows) if makers else 0,
        failed=len(failures),
        failures=failures[:MOST_SHOWN],
        skipped=skipped,
        notes=[match.note, *notes] if match.note else notes,
    )
    return Outcome(scores, failures, [], "interrupted" if answers.interrupted else "exhausted")


def _numbered(column: Sequence[str] | None, rows: Ints) -> tuple[list[str], Ints]:
    numbers: dict[str, int] = {}
    own = [numbers.setdefault(column[row] if column else "", len(numbers)) for row in rows]
    return list(numbers), np.array(own)


def _members(values: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(values, kind="stable")
    kinds, starts = np.unique(values[order], return_index=True)
    return zip(kinds.tolist(), np.split(order, starts[1:]), strict=True)


def _case(data: TaskData, row: int, answer: Answer) -> Case:
    extras: dict[str, Any] = {name: column[row] or None for name, column in data.extras.items()}
    texts, expected = texts_of(data.text(row)), data.classes[data.gold[row]]
    return Case(texts=texts, expected=expected, **extras, **answer)
