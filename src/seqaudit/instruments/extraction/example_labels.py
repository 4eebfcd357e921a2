"""Which of a model's answers the label of each example names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints
from seqaudit.data.examples import parse_verdict
from seqaudit.data.labels import plain_label
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.labels import match_names
from seqaudit.models.capabilities.tagger import Tagger

UNLABELLED = -1


class MatchedLabels(NamedTuple):
    """Attributes:
    positions: Of each label among the model's, or `UNLABELLED`.
    unread: How many labels name none of the model's answers.
    problem: Why labels were ignored, or why their match is in doubt.
    """

    positions: Ints
    unread: int
    problem: str | None


def match_example_labels(model: Classifier, texts: Sequence[str]) -> MatchedLabels:
    """By name, and never by order. An empty text is no label."""
    known, problem = _positions(model, sorted(set(texts) - {""}))
    positions = np.array([known.get(text, UNLABELLED) for text in texts], np.int64)
    unread = len([text for text in texts if text and text not in known])
    return MatchedLabels(positions, unread, problem)


def _positions(model: Classifier, names: list[str]) -> tuple[dict[str, int], str | None]:
    own = {name: at for at, name in enumerate(model.label_names)}
    if isinstance(model, Tagger) and model.predicts_next:  # its labels are symbols
        return own, None
    # Numbers are matched together further down, since they may all be shifted by one.
    words = [name for name in names if not plain_label(name).lstrip("-").isdecimal()]
    known = {word: own[word] for word in words if word in own}
    if model.is_acceptor and all(parse_verdict(name) is None for name in model.class_names or ()):
        verdicts = {word: parse_verdict(word) for word in words if word not in known}
        known |= {word: int(verdict) for word, verdict in verdicts.items() if verdict is not None}
    rest = [name for name in names if name not in known]
    classes = sorted({*map(plain_label, rest)})
    taken = [model.label_names[at] for at in known.values()]
    try:
        match = match_names(classes, model.label_names, model.description.source, False, taken)
    except InputError as error:
        return known, str(error)
    for name in rest:
        fitting = np.flatnonzero(match.fits[classes.index(plain_label(name))])
        if len(fitting) == 1:
            known[name] = int(fitting[0])
    return known, match.doubt
