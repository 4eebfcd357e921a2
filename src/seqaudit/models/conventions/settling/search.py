"""Choosing among candidates by the user's own outputs, and saying how sure the choice is."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.options import flag
from seqaudit.core.words import Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import CONVENTIONS, FRAMING, Conventions, as_flags
from seqaudit.models.conventions.framing import count_ends
from seqaudit.models.conventions.settling.choices import Choice, InputKind, Readings
from seqaudit.models.conventions.settling.evidence import Evidence, KnownTags, Misfit
from seqaudit.models.conventions.settling.frames import frames_in_turn, with_cuts
from seqaudit.models.conventions.settling.texts import TextReadings

MAX_SECONDS = 60
_MOST_FRAMES = 12  # that pass from the plainest words on to all
_TIE_FACTOR = 3  # among inexact fits, one this much worse than the best is still in the running


@dataclass(frozen=True)
class Settlement:
    """Attributes:
    error: The largest difference in logits beyond their rounding, or the share of labels missed.
    undecided: The conventions that have other values which fit as well.
    runner_up: How the best candidate that does not fit differs from the chosen one, as flags.
    """

    evidence: str
    words: int
    candidates: int
    verified: bool
    error: float
    undecided: tuple[str, ...]
    runner_up: str | None
    runner_up_error: float | None

    def sentence(self) -> str:
        def amount(error: float) -> str:
            if self.evidence == "tags":
                return f"misses {error:.1%}"
            return f"misses {error:.0%}" if self.evidence == "labels" else f"is off by {error:.2g}"

        fit = "matches them" if self.verified or not self.error else amount(self.error)
        text = (
            f"Tried on the {self.evidence} of {self.words} words, the best of {self.candidates:,} "
            f"readings of the model {fit}"
        )
        if self.runner_up_error is not None:
            text += f"; the next ({self.runner_up}) {amount(self.runner_up_error)}"
        if self.undecided:
            advice = "give logits" if self.evidence == "labels" else "add short and long words"
            text += f". They leave {', '.join(map(flag, self.undecided))} open: {advice}"
        return text + "."


class _Fit(NamedTuple):
    choice: Choice
    misfit: Misfit


def settle(
    card: ModelCard, evidence: Evidence, texts: TextReadings, readings: Readings, kind: InputKind
) -> tuple[ModelCard, Settlement]:
    """Frames and layers are settled on the plainest texts, and then the text rules on all."""
    search, plainest = _Search(card, evidence, texts, readings), texts.plainest()
    fits = search.frames(kind, plainest)
    explains_plain = any(fit.misfit.error <= evidence.exact for fit in fits)
    if has_others := len(plainest) < len(texts):
        fits = search.text_rules(fits)
    if not fits:
        raise texts.complaint()
    least = min(fit.misfit.error for fit in fits)
    by_labels = evidence.noun is not None
    if least > max(evidence.near, evidence.exact):
        if has_others and explains_plain and not by_labels:
            raise InputError(
                f"The model gives the outputs in --logits for {len(plainest)} plain words, but is "
                f"off by {least:.2g} on others, however they are split and cut. Say what your "
                "code does with --case, --delete, --split and --unknown, or give it as --prepare "
                "file.py:function."
            )
        raise _no_fit(card, min(fits, key=lambda fit: fit.misfit.error), search.tried, evidence)
    verified = least <= evidence.exact and evidence.can_verify
    limit = least if by_labels else evidence.exact if verified else _TIE_FACTOR * least
    tied = [fit for fit in fits if fit.misfit.error <= limit]
    if isinstance(evidence, KnownTags):  # a tagger often guesses an unknown word's tag from context
        fewest = min(texts.unknown_count(fit.choice) for fit in tied)
        likeliest = [fit for fit in tied if texts.unknown_count(fit.choice) == fewest]
    else:
        likeliest = tied
    best = min(likeliest, key=lambda fit: len(_departures(fit.choice, card.conventions)))

    changes = {k: v for k, v in best.choice.items() if card.conventions.is_open(k)}
    undecided = [k for k, v in changes.items() if any(f.choice.get(k, v) != v for f in tied)]
    conventions = card.conventions.updated("inferred", changes)
    if verified:
        decided = {k: v for k, v in changes.items() if k not in undecided}
        conventions = conventions.updated("verified", decided)
    rest = (fit for fit in fits if fit.misfit.error > limit)
    second = min(rest, key=lambda fit: fit.misfit.error, default=None)
    settlement = Settlement(
        evidence.noun or best.misfit.outputs,
        len(texts),
        search.tried,
        verified,
        best.misfit.error,
        tuple(undecided),
        as_flags(_departures(second.choice, conventions)) if second else None,
        min(second.misfit.error, 1e30) if second else None,
    )
    return replace(card, conventions=conventions), settlement


class _Search:
    """Tries readings of the model on some of the evidence, until its time is up."""

    def __init__(
        self, card: ModelCard, evidence: Evidence, texts: TextReadings, readings: Readings
    ) -> None:
        self._card, self._evidence, self._texts, self._readings = card, evidence, texts, readings
        self._deadline = time.perf_counter() + MAX_SECONDS
        self._enough = evidence.enough
        self.tried = 0

    def frames(self, kind: InputKind, chosen: Ints) -> list[_Fit]:
        fits: list[_Fit] = []
        longest, evidence = self._texts.longest(chosen), self._evidence.take(chosen)
        for frames in frames_in_turn(self._card, kind, longest, self._texts.typed):
            found_at = None
            for frame in frames:
                length = frame.get("pad_to") or frame.get("truncate_to") or 0
                # A state that has settled under padding fits every greater length too.
                if found_at is not None and length > found_at + 2:
                    break
                new = list(self._fits(frame, chosen, evidence))
                fits += new
                if found_at is None and any(fit.misfit.error <= self._enough for fit in new):
                    found_at = length
                if time.perf_counter() > self._deadline:
                    return fits
            if found_at is not None:
                break
        return fits

    def text_rules(self, screened: list[_Fit]) -> list[_Fit]:
        """On all the words, under the frames that did best on the plainest."""
        everything, conventions = np.arange(len(self._texts)), self._card.conventions
        least = min((fit.misfit.error for fit in screened), default=0.0)
        limit = max(self._enough, _TIE_FACTOR * least)
        passed = [fit.choice for fit in screened if fit.misfit.error <= limit]
        passed.sort(key=lambda choice: len(_departures(choice, conventions)))
        distinct = dict.fromkeys(tuple((k, c[k]) for k in FRAMING if k in c) for c in passed)
        longest = self._texts.longest(everything)
        frames = dict.fromkeys(
            tuple(cut.items())
            for frame in list(distinct)[:_MOST_FRAMES]
            for cut in with_cuts(self._card, dict(frame), longest)
        )
        fits: list[_Fit] = []
        for frame in frames:
            fits += self._fits(dict(frame), everything, self._evidence)
            if time.perf_counter() > self._deadline + MAX_SECONDS:
                break
        return fits

    def _fits(self, frame: Choice, chosen: Ints, evidence: Evidence) -> Iterable[_Fit]:
        report_progress(f"settling the conventions: {self.tried:,} readings tried")
        conventions = replace(self._card.conventions, **frame)
        if conventions.pad_to and conventions.pad_to <= count_ends(
            conventions.bos, conventions.eos
        ):
            return
        framing = conventions.framing(self._card.vocabulary)
        for rules, rows in self._texts.rows(conventions, chosen):
            if isinstance(evidence, KnownTags):
                evidence = evidence.at(self._texts.places(framing, rows, chosen))
            for choice, logits in self._readings(framing.apply(rows)):
                self.tried += 1
                misfit = evidence.misfit(logits)
                accept = {} if misfit.accept is None else {"accept": misfit.accept}
                yield from (_Fit(each | frame | choice | accept, misfit) for each in rules)


def _departures(choice: Choice, conventions: Conventions) -> Choice:
    return {name: value for name, value in choice.items() if value != getattr(conventions, name)}


def _no_fit(card: ModelCard, best: _Fit, tried: int, evidence: Evidence) -> InputError:
    error = best.misfit.error
    if error == float("inf"):
        return InputError(
            "--logits does not have one value for each of the model's outputs, or the model gives "
            "NaN on its words."
        )
    held = [flag(name) for name in CONVENTIONS if card.conventions.basis(name) == "given"]
    flags = as_flags(_departures(best.choice, card.conventions)) or "the defaults"
    amount = (
        f"misses {error:.0%} of the {evidence.noun}" if evidence.noun else f"is off by {error:.2g}"
    )
    return InputError(
        f"None of {tried:,} readings of the model gives the outputs in --logits: the closest "
        f"({flags}) {amount}. Check the order of the vocabulary{''.join(f', {f}' for f in held)}, "
        "and that the outputs came from these weights in eval mode. If so, the architecture is not "
        "a known one: give its class with --module 'file.py:Class(ARGS)'."
    )
