"""Which of a model's labels answer to which of a data set's. Names decide, never their order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Bools
from seqaudit.data.examples import parse_verdict
from seqaudit.models.capabilities.sentences import SentenceClassifier

_INFERENCES = {
    **dict.fromkeys(("entailment", "entails", "entail", "entailed"), "e"),
    **dict.fromkeys(("contradiction", "contradicts", "contradictory", "contradict"), "c"),
    **dict.fromkeys(("notentailment", "nonentailment", "notentailed", "noentailment"), "cn"),
    "neutral": "n",
}
_MOST_PAIRS = 20  # in a suggested --label-map


@dataclass(frozen=True)
class LabelMatch:
    """Attributes:
    fits: [class of the data, label of the model]: whether that answer is right for that class.
    note: A sentence on the labels that were matched by more than their spelling.
    doubt: A caveat, if numbers that were taken to be the same class may not be.
    """

    fits: Bools
    note: str | None
    doubt: str | None = None


def match_labels(
    classes: Sequence[str], model: SentenceClassifier, others: Collection[str] = ()
) -> LabelMatch:
    """As `match_names`. A doubt is added to the model's description.

    A function shows its labels by answering, so match after it has been run.
    """
    source = model.description.source
    match = match_names(classes, model.labels, source, model.has_all_labels, others)
    if match.doubt is not None:
        model.description = model.description.doubting(match.doubt)
    return match


def match_names(
    classes: Sequence[str],
    labels: Sequence[str],
    source: str,
    are_complete: bool = True,
    others: Collection[str] = (),
) -> LabelMatch:
    """The data's classes against the labels of the model `source`.

    Args:
        are_complete: False if the model may have more labels than it has shown.
        others: Labels of the same task that the data happens to lack.
    """
    are_two = len(labels) <= 2 and len(classes) <= 2
    fits, taken = np.zeros((len(classes), len(labels)), bool), []
    for row, name in enumerate(classes):
        fits[row] = [name == label for label in labels]
        if not fits[row].any():
            fits[row] = [name.casefold() == label.casefold() for label in labels]
        if not fits[row].any():
            fits[row] = [_mean_the_same(name, label, are_two) for label in labels]
            if answers := [repr(labels[at]) for at in np.flatnonzero(fits[row]).tolist()]:
                taken.append(f"{name!r} is its {' or '.join(answers)}")
    lost = [name for name, row in zip(classes, fits, strict=True) if not row.any()]
    spare = [label for label, column in zip(labels, fits.T, strict=True) if not column.any()]
    spare = [label for label in spare if label not in others]
    doubt = _doubt_of_numbers(classes, labels, lost, spare, source)
    if lost and (are_complete or (spare and not _are_akin([*lost, *spare], are_two))):
        raise InputError(
            f"The data's labels {listing(lost)} match none of those of {source} "
            f"({listing(labels)}). Name the model's outputs in order with --classes, or rename "
            f"the data's with --label-map, as in {lost[0]}=NAME."
        )
    note = f"Of the data's labels, {', '.join(taken)}." if taken else None
    return LabelMatch(fits, note, doubt)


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


def _doubt_of_numbers(
    classes: Sequence[str], labels: Sequence[str], lost: list[str], spare: list[str], source: str
) -> str | None:
    """Data often counts its classes from 1, and a model from 0. A likely shift is refused."""
    if not (classes and spare and all(x.isdecimal() for x in (*classes, *map(_bare, labels)))):
        return None
    ours, theirs = sorted(map(int, classes)), {int(_bare(label)): label for label in labels}
    lacks_zero = 0 in theirs and theirs[0] in spare
    are_nameless = not any(label.isdecimal() for label in labels)  # such as LABEL_0
    for shift in (-1, 1):
        if lost and {number + shift for number in ours} >= theirs.keys():
            raise _shifted(ours, theirs, shift, source)
    if not lost and are_nameless and lacks_zero and len(ours) > 1:
        raise _shifted(ours, theirs, -1, source)
    # Among two classes, data with the label 1 alone is most likely a set of positive cases.
    if lost or (lacks_zero and (are_nameless or len(labels) > 2)):
        return (
            "The model numbers a class that the data lacks, so their numbers may be shifted "
            "against each other (see --label-map)."
        )
    return None


def _shifted(ours: list[int], theirs: dict[int, str], shift: int, source: str) -> InputError:
    pairs = [f"{number}={theirs.get(number + shift, number + shift)}" for number in ours]
    renaming = ",".join(pairs if len(pairs) <= _MOST_PAIRS else [*pairs[:3], "..."])
    return InputError(
        f"The data's labels {listing(ours)} may be shifted by one against those of {source} "
        f"({listing(theirs[number] for number in sorted(theirs))}). If so, give --label-map "
        f"{renaming}. If not, name all of the model's outputs in order with --classes."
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
