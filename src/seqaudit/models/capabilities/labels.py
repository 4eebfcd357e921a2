"""Which of a model's labels answer to which of a data set's. Names decide, never their order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Bools
from seqaudit.corpora.examples import parse_verdict
from seqaudit.models.capabilities.sentences import SentenceClassifier

_INFERENCES = {
    **dict.fromkeys(("entailment", "entails", "entail", "entailed"), "e"),
    **dict.fromkeys(("contradiction", "contradicts", "contradictory", "contradict"), "c"),
    **dict.fromkeys(("notentailment", "nonentailment", "notentailed", "noentailment"), "cn"),
    "neutral": "n",
}


@dataclass(frozen=True)
class LabelMatch:
    """Attributes:
    fits: [class of the data, label of the model]: whether that answer is right for that class.
    note: A sentence on the labels that were matched by more than their spelling.
    """

    fits: Bools
    note: str | None


def match_labels(
    classes: Sequence[str], model: SentenceClassifier, others: Collection[str] = ()
) -> LabelMatch:
    """A function shows its labels by answering, so match after it has been run.

    Args:
        others: Labels of the same task that the data happens to lack.
    """
    labels = list(model.labels)
    are_two = len(labels) <= 2 and len(classes) <= 2
    fits, taken = np.zeros((len(classes), len(labels)), bool), []
    for row, name in enumerate(classes):
        fits[row] = [name == label for label in labels]
        if not fits[row].any():
            fits[row] = [name.casefold() == label.casefold() for label in labels]
        if not fits[row].any():
            fits[row] = [_mean_the_same(name, label, are_two) for label in labels]
            if answers := [repr(labels[at]) for at in np.flatnonzero(fits[row])]:
                taken.append(f"{name!r} is its {' or '.join(answers)}")
    lost = [name for name, row in zip(classes, fits, strict=True) if not row.any()]
    spare = [label for label, column in zip(labels, fits.T, strict=True) if not column.any()]
    spare = [label for label in spare if label not in others]
    if lost and (model.has_all_labels or (spare and not _are_akin([*lost, *spare], are_two))):
        raise InputError(
            f"The data's labels {listing(lost)} match none of those of {model.description.source} "
            f"({listing(labels)}). Name the model's outputs in order with --classes, or rename "
            f"the data's with --label-map, as in {lost[0]}=NAME."
        )
    return LabelMatch(fits, f"Of the data's labels, {', '.join(taken)}." if taken else None)


def are_inferences(labels: Sequence[str]) -> bool:
    """Whether they are those of NLI. "Neutral" alone could be a sentiment."""
    return any(_INFERENCES.get(_bare(label), "n") != "n" for label in labels)


def agreeing_label(model: SentenceClassifier) -> int:
    """The column that says a candidate answer is right."""
    for at, label in enumerate(model.labels):
        if _INFERENCES.get(_bare(label)) == "e" or (
            len(model.labels) == 2 and _verdict(label, True)
        ):
            return at
    raise InputError(
        f"To pick among candidates, {model.description.source} needs the label 'entailment', or "
        f"two labels such as 'no' and 'yes'. It has {listing(model.labels)}: see --classes."
    )


def _bare(name: str) -> str:
    return re.sub(r"^label_(?=\d+$)|(?<=\w)[ _-]", "", name.casefold())


def _verdict(name: str, are_two: bool) -> bool | None:
    """A number is a verdict only among two classes."""
    bare = _bare(name)
    return parse_verdict(bare) if are_two or (bare.isalpha() and len(bare) > 1) else None


def _mean_the_same(name: str, label: str, are_two: bool) -> bool:
    ours, theirs = _bare(name), _bare(label)
    if ours in _INFERENCES and theirs in _INFERENCES:
        return bool(set(_INFERENCES[ours]) & set(_INFERENCES[theirs]))
    if ours.isdecimal() and theirs.isdecimal():
        return ours == theirs
    verdict = _verdict(name, are_two)
    return ours == theirs or (verdict is not None and verdict == _verdict(label, are_two))


def _are_akin(names: Sequence[str], are_two: bool) -> bool:
    """Whether these could all be labels of one task, some of which a function has not yet given."""
    return (
        all(_bare(name) in _INFERENCES for name in names)
        or all(_verdict(name, are_two) is not None for name in names)
        or all(name.isdecimal() for name in names)
    )
