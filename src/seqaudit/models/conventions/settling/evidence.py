"""How far a candidate's outputs are from those that the real model is known to give."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.data.examples import parse_verdict
from seqaudit.data.outputs import KnownOutputs
from seqaudit.models.compute.head import two_or_more, with_complement
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Outputs

TOLERANCE = 1e-4
MAX_WORDS = 200

_FEWEST_VERIFYING_TAGS = 100
_FLOAT32_ROUNDING = 2.5e-7
_NEAR_SHARE = 0.02  # of the logits' range: what half precision or a GPU's TF32 can account for


@dataclass(frozen=True)
class Misfit:
    """Attributes:
    outputs: What the known values were taken to be.
    accept: The class that accepts, if the evidence tells.
    """

    error: float
    outputs: Outputs = "logits"
    accept: int | None = None


class Evidence(ABC):
    """Attributes:
    exact: Up to this error, a candidate matches.
    near: Up to this error, the best candidate is believed.
    enough: Up to this error, no unusual frame is looked for.
    noun: What it consists of, unless that is values.
    can_verify: Whether a wrong reading is unlikely to match it.
    """

    exact: float
    near: float
    enough: float
    noun: str | None = None
    can_verify = True

    @abstractmethod
    def misfit(self, logits: Floats) -> Misfit: ...

    @abstractmethod
    def take(self, chosen: Ints) -> "Evidence":
        """What is known of some of the words."""


class KnownValues(Evidence):
    """Logits, log-probabilities or probabilities: each bounds a word's logits up to a shift."""

    def __init__(self, values: Floats, rounding: Floats | float = 0.0) -> None:
        self._single = values.shape[1] == 1
        values = values.astype(np.float64)
        slack = np.maximum(rounding, _FLOAT32_ROUNDING * np.abs(values))
        self._bounds: dict[Outputs, tuple[Floats, Floats]] = {
            "logits": (two_or_more(values - slack), two_or_more(values + slack))
        }
        if look_like_probabilities(values):
            values = with_complement(values)
            if values.shape[1] == 2:  # one may be 1 minus the other, and so share its rounding
                slack = np.maximum(slack, np.where(values < 0.5, _FLOAT32_ROUNDING, 0))
            with np.errstate(divide="ignore"):
                ends = np.log(np.maximum(values - slack, 0)), np.log(values + slack + 1e-37)
            self._bounds["probabilities"] = ends
        highest = list(self._bounds.values())[-1][1]
        self.exact = self.enough = TOLERANCE * max(1.0, np.abs(values).max() / 10)
        self.near = _NEAR_SHARE * np.ptp(highest - highest[:, :1], axis=0).max()

    def take(self, chosen: Ints) -> "KnownValues":
        part = copy.copy(self)
        part._bounds = {k: (low[chosen], high[chosen]) for k, (low, high) in self._bounds.items()}
        return part

    def errors(self, logits: Floats, outputs: Outputs) -> Floats:
        """For each word, by how much no shift of its logits fits between their bounds."""
        (low, high), logits = self._bounds[outputs], two_or_more(logits)
        if logits.shape != low.shape:
            return np.full(len(low), np.inf)
        gaps = (low - logits).max(1) - (high - logits).min(1)
        return np.where(np.isnan(gaps), np.inf, np.maximum(gaps, 0))

    def misfit(self, logits: Floats) -> Misfit:
        readings: dict[int | None, Floats] = {None: logits}
        if self._single and logits.shape[1] == 2:  # the value is that of accepting
            readings = {1: logits, 0: logits[:, ::-1]}
        misfits = (
            Misfit(float(self.errors(turned, outputs).max()), outputs, accept)
            for outputs in self._bounds
            for accept, turned in readings.items()
        )
        return min(misfits, key=lambda misfit: misfit.error)


class KnownLabels(Evidence):
    """The error is the share of labels missed. Loss would favour whatever sharpens the logits."""

    exact, enough, near = 0.0, 0.0625, 0.25
    noun, can_verify = "labels", False

    def __init__(self, classes: Ints, accepting: tuple[int | None, ...]) -> None:
        """`accepting` lists the classes that label 1 may stand for; None if labels are classes."""
        self._classes, self._accepting = classes, accepting

    def take(self, chosen: Ints) -> "KnownLabels":
        return KnownLabels(self._classes[chosen], self._accepting)

    def misfit(self, logits: Floats) -> Misfit:
        answers = two_or_more(logits).argmax(1)
        misfits = []
        for accept in self._accepting if logits.shape[1] <= 2 else (None,):
            missed = (1 - answers if accept == 0 else answers) != self._classes
            misfits.append(Misfit(float(missed.mean()), accept=accept))
        return min(misfits, key=lambda misfit: misfit.error)


class KnownTags(Evidence):
    """The error is the share of tags missed. All of a word's are, if their number is wrong."""

    exact, enough, near = 0.0, 0.0, 0.25
    noun = "tags"

    def __init__(self, tags: Words, accepting: tuple[int | None, ...]) -> None:
        self._tags, self._accepting = tags, accepting
        self._places = Words.packed(np.arange(tags.lengths.sum()), tags.lengths)
        self.can_verify = bool(tags.lengths.sum() >= _FEWEST_VERIFYING_TAGS)

    def take(self, chosen: Ints) -> "KnownTags":
        return KnownTags(self._tags[chosen], self._accepting)

    def at(self, places: Words) -> "KnownTags":
        """To compare with logits of which these rows are the answers to each word's symbols."""
        placed = copy.copy(self)
        placed._places = places
        return placed

    def misfit(self, logits: Floats) -> Misfit:
        aligned = self._places.lengths == self._tags.lengths
        tags = self._tags[aligned].flat()
        if not len(tags):
            return Misfit(1.0)
        fit = KnownLabels(tags, self._accepting).misfit(logits[self._places[aligned].flat()])
        right = round((1 - fit.error) * len(tags))
        return Misfit(float(1 - right / self._tags.lengths.sum()), accept=fit.accept)


def look_like_probabilities(values: Floats) -> bool:
    sum_to_one = values.shape[1] == 1 or np.allclose(values.sum(1), 1, atol=0.02)
    return bool(sum_to_one and values.min() >= 0 and values.max() <= 1)


def evidence_of(known: KnownOutputs, card: ModelCard) -> Evidence:
    """Of the first `MAX_WORDS` words."""
    if known.values is not None and known.rounding is not None:
        return KnownValues(known.values[:MAX_WORDS], known.rounding[:MAX_WORDS])
    examples = known.examples[:MAX_WORDS]
    if not known.are_tags:
        return KnownLabels(*_classes([example.label for example in examples], "labels", card))
    classes, accepting = _classes([tag for each in examples for tag in each.tags], "tags", card)
    lengths = np.array([len(example.tags) for example in examples])
    return KnownTags(Words.packed(classes, lengths), accepting)


def _classes(labels: list[str], noun: str, card: ModelCard) -> tuple[Ints, tuple[int | None, ...]]:
    """The arguments of `KnownLabels`."""
    if card.classes and set(labels) <= set(card.classes):
        return np.array([card.classes.index(each) for each in labels]), (None,)
    verdicts = [parse_verdict(label) for label in labels]
    if None not in verdicts:
        accepting = (1, 0) if card.conventions.is_open("accept") else (card.accepting_class,)
        return np.array(verdicts, np.int64), accepting
    if not all(label.isdecimal() for label in labels):
        advice = " or, better, give logits" if noun == "labels" else ""
        raise InputError(
            f"The {noun} in --logits are neither verdicts nor class numbers. Name the classes in "
            f"the order of the outputs with --classes{advice}."
        )
    return np.array([int(label[:9]) for label in labels]), (None,)
