"""One prediction as the n-grams that the filters picked."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Floats, Ints, Word
from seqaudit.instruments.filters.influence import contributions
from seqaudit.instruments.filters.network import Network, Reading, rounded
from seqaudit.instruments.filters.result_types import Explanation, Reason


def explain(
    network: Network, reading: Reading, written: Sequence[Word], classes: Ints, thresholds: Floats
) -> tuple[Explanation, ...]:
    """`written` has the texts' own words, where the model reads its unknown token."""
    ranked = np.argsort(-reading.logits, axis=1, kind="stable")
    parts = [
        contributions(network.weights, values, int(order[0]), int(order[1]))
        for values, order in zip(reading.values, ranked, strict=True)
    ]
    reasons: list[list[Reason]] = [[] for _ in written]
    shares = [np.zeros(len(words)) for words in written]
    offsets, first_read, last_read = _places(network, reading.words.lengths)
    for unit in network.units():
        ngrams, index = reading.winners(unit), unit.index
        values, label = unit.activations(ngrams), network.classes[classes[index]]
        for text in np.flatnonzero(network.fires(values)).tolist():
            start, part = int(reading.starts[text, index] - offsets[text]), parts[text][0][index]
            passes = bool(values[text] >= thresholds[index])
            ngram = unit.ngram(ngrams[text], 1)
            reasons[text].append(
                Reason(
                    filter=index,
                    label=label,
                    start=start,
                    ngram=ngram,
                    passes=passes,
                    contribution=float(part),
                )
            )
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
                words=written[text],
                predicted=network.classes[winner],
                runner_up=network.classes[rival],
                expected=None if reading.gold is None else network.classes[reading.gold[text]],
                margin=margin,
                base=base,
                unexplained=margin - base - float(given.sum()),
                shares=rounded(shares[text]),
                reasons=tuple(sorted(reasons[text], key=lambda reason: -abs(reason.contribution))),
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


def _places(network: Network, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Where word 0 would stand in each padded text, and the range of words that are read."""
    framing = network.weights.framing
    opening = 0 if framing.bos is None else 1
    closing = 0 if framing.eos is None else 1
    room = (framing.pad_to or 0) - opening - closing
    read = lengths if framing.truncate == "none" else np.minimum(lengths, room)
    first = lengths - read if framing.truncate == "left" else np.zeros_like(lengths)
    before = np.maximum(room - read, 0) if framing.pad_side == "left" else 0
    return network.weights.margins[0] + before + opening - first, first, first + read
