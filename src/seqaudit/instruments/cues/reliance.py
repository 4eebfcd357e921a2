"""Whether a model takes the shortcuts: its accuracy where a cue helps and where it misleads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats  # type: ignore[import-untyped]

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import ask
from seqaudit.instruments.cues.findings import Cue
from seqaudit.instruments.cues.search import LEVEL, NOWHERE, Counter
from seqaudit.instruments.shares import Share, share_of
from seqaudit.models.capabilities.labels import agreeing_label, match_labels
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text


@dataclass(frozen=True)
class Verdicts:
    """Attributes:
    gives: [row, answer]: whether the model's answer counts as that class or that candidate.
    """

    rows: Ints
    gives: Bools
    right: Bools
    skipped: dict[str, int]
    note: str | None = None
    interrupted: bool = False


@dataclass(frozen=True)
class Reliance:
    """Attributes:
    helps, misleads, absent: The model's accuracy where the cue points to the right answer, to a
        wrong one, and nowhere.
    follows: How often it gives the cue's answer where that is wrong.
    without: How often it gives that wrong answer with no cue to point there.
    relies: Whether `follows` is above `without`, corrected for the number of cues.
    """

    cue: str
    column: str | None
    label: str | None
    helps: Share
    misleads: Share
    absent: Share
    follows: Share
    without: Share
    relies: bool


def verdicts_of(
    model: SentenceClassifier, data: TaskData, rows: Ints, seed: int, blank: Sequence[str] = ()
) -> Verdicts:
    """The model's answers, with the columns in `blank` emptied."""
    if blank:
        data = replace(data, texts={**data.texts, **{name: [""] * len(data) for name in blank}})
    doing = f"asking the model without {', '.join(blank)}" if blank else "asking the model"
    if data.choices:
        return _picks(model, data, rows, seed, doing)
    answers = ask(model, [data.text(row) for row in rows], doing)
    rows, match = rows[answers.rows], match_labels(data.classes, model)
    gives = match.fits.T[answers.scores.argmax(1)] if len(rows) else match.fits.T[:0]
    right = gives[np.arange(len(rows)), data.gold[rows]]
    return Verdicts(rows, gives, right, answers.skipped, match.note, answers.interrupted)


def _picks(
    model: SentenceClassifier, data: TaskData, rows: Ints, seed: int, doing: str
) -> Verdicts:
    """Each candidate is scored as the second text of a pair, and the most agreeable one wins."""
    texts: list[Text] = []
    is_there = np.array([[bool(column[row]) for column in data.choices.values()] for row in rows])
    for row in rows:
        context = " ".join(filter(None, (column[row] for column in data.texts.values())))
        own = filter(None, (column[row] for column in data.choices.values()))
        texts += [(context, candidate) if data.texts else candidate for candidate in own]
    answers = ask(model, texts, doing)
    scores, flat = np.full(is_there.shape, -np.inf), np.full(len(texts), np.nan)
    if len(answers.rows):
        logs = special.log_softmax(answers.scores.astype(np.float64), 1)
        flat[answers.rows] = logs[:, agreeing_label(model)]
    scores[is_there] = flat
    is_whole = ~np.isnan(scores).any(1)
    is_best = scores == scores.max(1, keepdims=True)
    picks = (is_best * np.random.default_rng(seed).random(scores.shape)).argmax(1)[is_whole]
    rows, lost = rows[is_whole], int((~is_whole).sum())
    skipped = {" or ".join(answers.skipped): lost} if answers.skipped else {}
    note = "Each candidate is read as a second text after the context, and the likeliest is picked."
    gives = picks[:, None] == np.arange(len(data.choices))
    return Verdicts(rows, gives, picks == data.gold[rows], skipped, note, answers.interrupted)


def require_answers(verdicts: Verdicts) -> None:
    if not len(verdicts.rows) and not verdicts.interrupted:
        raise InputError(f"The model can read no row: all are {' or '.join(verdicts.skipped)}.")


def reliance_on(cues: Sequence[Cue], counter: Counter, verdicts: Verdicts) -> list[Reliance]:
    """A model that always gives one class is right wherever a cue for that class helps, and wrong
    wherever it misleads. So reliance is judged against rows without the cue, class by class.
    """
    gold, right, found = counter.data.gold[verdicts.rows], verdicts.right, []
    for cue in cues:
        points = counter.answers(cue.key, verdicts.rows)
        absent = points == NOWHERE
        misled = np.flatnonzero(~absent & (points != gold))
        follows = verdicts.gives[misled, points[misled]]
        strata, plain = [], []
        for pointed, true in np.unique(np.stack([points, gold], 1)[misled], axis=0):
            with_cue = (points == pointed) & (gold == true)
            # Among candidates the cue may also sit on the right one; among classes it cannot.
            without = (points != pointed) & (gold == true)
            strata.append([verdicts.gives[rows, pointed] for rows in (with_cue, without)])
            plain.append((strata[-1][1], with_cue.sum() / max(1, without.sum())))
        hits = np.concatenate([follows[:0], *(own for own, _ in plain)])
        weights = np.concatenate([[], *(np.full(len(own), weight) for own, weight in plain)])
        found.append(
            Reliance(
                cue.cue,
                cue.column,
                cue.label,
                share_of(right[points == gold]),
                share_of(right[misled]),
                share_of(right[absent]),
                share_of(follows),
                share_of(hits, weights),
                _stratified_p(strata) * len(cues) < LEVEL,
            )
        )
    return found


def _stratified_p(strata: Sequence[Sequence[Bools]]) -> float:
    """The exact test of Cochran, Mantel and Haenszel, that the first rows have more hits."""
    chances, hits = np.ones(1), 0
    for first, second in strata:
        total, marked = len(first) + len(second), int(first.sum() + second.sum())
        counts = np.arange(min(len(first), marked) + 1)
        chances = np.convolve(chances, stats.hypergeom.pmf(counts, total, marked, len(first)))
        hits += int(first.sum())
    return float(chances[hits:].sum())
