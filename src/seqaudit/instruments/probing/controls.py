"""Baselines that need no encoder: the majority class, the words alone, and the control task."""

import hashlib
from dataclasses import replace

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB

from seqaudit.core.words import Ints
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.features import chunks
from seqaudit.instruments.probing.result_types import AtLength
from seqaudit.instruments.probing.scores import Score, credits_of
from seqaudit.instruments.probing.task import Task, numbered

_MOST_WORDS = 20_000
_SMOOTHING = (0.1, 1.0, 10.0)


def majority(task: Task) -> Score:
    """The best constant answer on the test set itself, so that no shift of labels can beat it."""
    targets = task.targets[task.split == TEST]
    answer = targets.mean() if task.classes is None else np.bincount(targets).argmax()
    return _score(np.full(len(targets), answer), task)


def word_lookup(task: Task) -> Score:
    """Each word's usual answer in training, and for an unseen word that of rare ones."""
    types = numbered([word.casefold() for word in task.words])
    known, targets = types[task.split == TRAIN], task.targets[task.split == TRAIN]
    seen = np.bincount(known, minlength=types.max() + 1)
    rare = targets[seen[known] == seen[known].min()]
    if task.classes is None:
        sums = np.bincount(known, targets, len(seen))
        answers = np.where(seen > 0, sums / seen.clip(min=1), rare.mean())
    else:
        pairs, counts = np.unique(np.stack([known, targets]), axis=1, return_counts=True)
        answers = np.full(len(seen), np.bincount(rare).argmax())
        for word, label in pairs.T[counts.argsort(kind="stable")].tolist():
            answers[word] = label  # A word's commonest label is written last, and stays.
    return _score(answers[types[task.split == TEST]], task)


def bag_of_words(task: Task) -> Score:
    """Naive Bayes, or ridge regression, on the counts of a sentence's words."""
    counter = CountVectorizer(
        analyzer=lambda owner: [word.casefold() for word in task.sentences[owner].words],
        max_features=_MOST_WORDS,
        dtype=np.float64,
    )
    counter.fit(task.owner[task.split == TRAIN].tolist())
    counts, train = counter.transform(task.owner.tolist()), task.rows(TRAIN)

    def fitted(smoothing: float) -> Ridge | MultinomialNB:
        if task.classes is None:
            return Ridge(10 * smoothing).fit(counts[train], task.targets[train])
        model, seen = MultinomialNB(alpha=smoothing), np.unique(task.targets[train])
        for rows in chunks(train):  # Fitting all at once would take too much memory.
            with np.errstate(divide="ignore"):  # Some classes have not been seen yet.
                model.partial_fit(counts[rows], task.targets[rows], seen)
        return model

    def predicted(model: Ridge | MultinomialNB, split: int) -> np.ndarray:
        return np.concatenate([model.predict(counts[rows]) for rows in chunks(task.rows(split))])

    best = max(
        map(fitted, _SMOOTHING), key=lambda m: credits_of(predicted(m, DEV), task, DEV).mean()
    )
    return _score(predicted(best, TEST), task)


def control_task(task: Task, seed: int) -> Task:
    """Hewitt and Liang's: each word keeps one random label, drawn as often as the real ones."""
    labels = np.sort(task.targets[task.split == TRAIN])
    words = [word.casefold() for word in task.words]

    def label(word: str) -> int:
        digest = hashlib.blake2b(f"{seed} {word}".encode(errors="replace"), digest_size=8).digest()
        return labels[int.from_bytes(digest) % len(labels)]

    drawn = {word: label(word) for word in set(words)}
    return replace(task, targets=np.array([drawn[word] for word in words]))


def by_length(task: Task, rows: Ints, values: np.ndarray, bins: int = 8) -> list[AtLength]:
    """The mean of `values`, one for each row, in bins of the sentences' lengths."""
    lengths = np.array([len(task.sentences[owner]) for owner in task.owner[rows].tolist()])
    edges = np.unique(np.quantile(lengths, np.arange(bins) / bins, method="higher"))
    members = np.searchsorted(edges, lengths, "right") - 1
    return [
        AtLength(
            length=float(lengths[members == at].mean()),
            value=float(values[members == at].mean()),
            examples=int((members == at).sum()),
        )
        for at in range(len(edges))
    ]


def _score(predictions: np.ndarray, task: Task) -> Score:
    return Score(credits_of(predictions, task), predictions)
