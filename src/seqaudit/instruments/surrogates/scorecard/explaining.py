"""A word scored line by line."""

import numpy as np

from seqaudit.automata.scorecard import Scorecard, Tape
from seqaudit.core.words import Floats, Word
from seqaudit.instruments.surrogates.result_types import Explanation, Term

_MOST_MATCHES = 6
_NO_SCORE = 39.0  # logits; a bare label is given a margin of 40


def explained(card: Scorecard, text: str, word: Word, logits: Floats | None = None) -> Explanation:
    """`logits` are the model's own for the word."""
    words = card.encode([word])
    scores, read = card.scores(words)[0], card.read(words)
    answer = int(scores.argmax())
    own = None if logits is None else int(logits.argmax())
    toward, against = _contrast(scores, own)
    tape, skipped = Tape(read), int(read.starts[0])
    terms = []
    for line, (pattern, weights) in enumerate(zip(card.patterns, card.weights, strict=True), 1):
        if count := int(pattern.counts(tape)[0]):
            places = (skipped + pattern.places(tape))[: min(count, _MOST_MATCHES)]
            terms.append(
                Term(
                    line=line,
                    count=count,
                    points=round(count * (weights[toward] - weights[against]), 6),
                    matched=[word[at : at + len(pattern.slots)] for at in places],
                )
            )
    score = None if logits is None else round(float(logits[toward] - logits[against]), 4)
    return Explanation(
        text=text,
        toward=card.names[toward],
        against=card.names[against],
        bias=round(card.bias[toward] - card.bias[against], 6),
        terms=terms,
        total=round(scores[toward] - scores[against], 6),
        answer=card.names[answer],
        model_score=score if score is not None and abs(score) < _NO_SCORE else None,
        model=None if own is None or own >= len(card.names) else card.names[own],
    )


def _contrast(scores: Floats, own: int | None) -> tuple[int, int]:
    """Of many labels: the card's answer, against the model's or else its own next best."""
    if len(scores) <= 2:
        return len(scores) - 1, 0
    first, second = np.argsort(-scores, kind="stable")[:2].tolist()
    return first, second if own is None or own == first or own >= len(scores) else own
