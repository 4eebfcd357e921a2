"""One prediction as the n-grams that the filters picked."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Floats, Ints, Word
from seqaudit.instruments.filters.influence import contributions
from seqaudit.instruments.filters.records import Explanation, Reason
from seqaudit.instruments.filters.subject import Reading, Subject, rounded


def explain(
    subject: Subject, reading: Reading, written: Sequence[Word], classes: Ints, thresholds: Floats
) -> tuple[Explanation, ...]:
    """`written` has the texts' own words, where the model reads its unknown token."""
    ranked = np.argsort(-reading.logits, axis=1, kind="stable")
    parts = [
        contributions(subject.weights, values, int(order[0]), int(order[1]))
        for values, order in zip(reading.values, ranked, strict=True)
    ]
    reasons: list[list[Reason]] = [[] for _ in written]
    shares = [np.zeros(len(words)) for words in written]
    offsets, first_read, last_read = _places(subject, reading.words.lengths)
    for unit in subject.units():
        ngrams, index = reading.winners(unit), unit.index
        values, label = unit.activations(ngrams), subject.classes[classes[index]]
        for text in np.flatnonzero(subject.fires(values)).tolist():
            start, part = int(reading.starts[text, index] - offsets[text]), parts[text][0][index]
            passes = bool(values[text] >= thresholds[index])
            ngram = unit.ngram(ngrams[text], 1)
            reasons[text].append(Reason(index, label, start, ngram, passes, float(part)))
            places = start + np.arange(unit.width)
            inside = (first_read[text] <= places) & (places < last_read[text])
            slope = part / values[text] if abs(values[text]) > 1e-4 else 0
            shares[text][places[inside]] += slope * unit.slots(ngrams[text])[inside]

    explanations = []
    for text, (winner, rival, *_) in enumerate(ranked):
        margin = float(reading.logits[text, winner] - reading.logits[text, rival])
        given, base = parts[text]
        explanations.append(
            Explanation(
                written[text],
                subject.classes[winner],
                subject.classes[rival],
                None if reading.gold is None else subject.classes[reading.gold[text]],
                margin,
                base,
                margin - base - float(given.sum()),
                rounded(shares[text]),
                tuple(sorted(reasons[text], key=lambda reason: -abs(reason.contribution))),
            )
        )
    return tuple(explanations)


def telling_texts(reading: Reading, classes: int = 3) -> list[int]:
    """The surest prediction of each of the commonest classes, and the two surest mistakes."""
    ranked = np.sort(reading.logits, axis=1)
    order = np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable")
    predicted = reading.predicted[order]
    is_right = predicted == (predicted if reading.gold is None else reading.gold[order])
    commonest = np.argsort(-np.bincount(predicted), kind="stable")[:classes]
    sure = [order[is_right & (predicted == label)][:1] for label in commonest]
    return np.concatenate([*sure, order[~is_right][:2]]).tolist()


def _places(subject: Subject, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Where word 0 would stand in each padded text, and the range of words that are read."""
    framing = subject.weights.framing
    extra = (framing.bos is not None) + (framing.eos is not None)
    room = (framing.pad_to or 0) - extra
    read = lengths if framing.truncate == "none" else np.minimum(lengths, room)
    first = (lengths - read) * (framing.truncate == "left")
    before = np.maximum(room - read, 0) * (framing.pad_side == "left")
    offsets = subject.weights.margins[0] + before + (framing.bos is not None) - first
    return offsets, first, first + read
