"""How often answers that are already at hand agree with their labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from seqaudit.core.shares import Share
from seqaudit.core.words import Ints
from seqaudit.instruments.prediction.outcome import Accuracy, Confusion

_MOST_CONFUSIONS = 20


def accuracy_of(
    answers: Ints, labels: Ints, texts: Sequence[str], names: Sequence[str]
) -> Accuracy | None:
    """Rows with a negative label have none, and are left out."""
    present = np.unique(labels[labels >= 0]).tolist()
    if not present:
        return None
    by_label = {names[label]: Share.among(answers[labels == label] == label) for label in present}
    wrong = np.flatnonzero((labels >= 0) & (labels != answers))
    pairs = list(zip(labels[wrong].tolist(), answers[wrong].tolist(), strict=True))
    confusions = [
        Confusion(
            expected=names[label],
            label=names[answer],
            count=count,
            example=texts[wrong[pairs.index((label, answer))]],
        )
        for (label, answer), count in Counter(pairs).most_common(_MOST_CONFUSIONS)
    ]
    return Accuracy.tallied(by_label, confusions)
