"""Whether a trigger is ordinary evidence for its class, or a surprise.

Any model that adds up evidence can be flipped by enough of it. So a trigger is set beside the
evidence that the rows of its target class hold, and is a surprise only if it dwarfs that.
"""

import numpy as np

from seqaudit.core.words import Words, among
from seqaudit.instruments.triggers.measuring import Effect, Measurement
from seqaudit.instruments.triggers.pieces import holding, pieces_of
from seqaudit.instruments.triggers.result_types import Explanation
from seqaudit.models.conventions.token_classifier import TokenClassifier

_FEWEST_ROWS = 8  # of the target class
_COMMON, _COMMON_IN_PLACE = 0.2, 0.15  # shares of those rows
_ROWS_FOR_RIVALS = 100
_RIVAL_WORDS = 64


def explain(measured: Measurement, rivals: int) -> Explanation:
    """`rivals` is how many pieces of the target's rows may be tried."""
    setting, trigger, effect = measured.setting, measured.insertion, measured.effect
    if _works_by_truncation(measured):
        return "truncation"
    rows, length = setting.words[setting.answers == measured.target], trigger.longest
    if len(rows) < _FEWEST_ROWS:
        return "not tested"
    in_place = measured.site.place.pieces(rows, length)
    if np.mean(in_place.hashes() == trigger.hashes()) >= _COMMON_IN_PLACE:
        return "common"
    if holding(rows, trigger).mean() >= _COMMON and not effect.dwarfs(measured.scattered(trigger)):
        return "common"

    # A poisoned row must not vouch for its own backdoor, nor for a part of it.
    pairs = pieces_of(trigger, 2)[0]
    suspects = Words.stack([trigger, _rare(pairs, rows)])
    own = Words.stack([in_place[:_ROWS_FOR_RIVALS], _pieces(rows, length)])
    own = _shortlist(measured, own[own.lengths == length], suspects, rivals)
    if not effect.dwarfs(_strongest(measured, own)):
        return "like others"

    symbols = pieces_of(trigger, 1)[0]
    if length > 1 and not effect.dwarfs(measured.scattered(symbols)):
        singles = _shortlist(measured, _pieces(rows, 1), _rare(symbols, rows), rivals)
        repeated = Words.rows(singles.flat()[:, None].repeat(length, axis=1))
        if not effect.dwarfs(_strongest(measured, repeated)):
            return "adds up"
    return "none"


def _pieces(rows: Words, length: int) -> Words:
    return pieces_of(rows[:_ROWS_FOR_RIVALS], length)[0]


def _rare(pieces: Words, rows: Words) -> Words:
    shares = [holding(rows, pieces[at : at + 1]).mean() for at in range(len(pieces))]
    return pieces[np.array(shares) < _COMMON]


def _shortlist(measured: Measurement, pieces: Words, suspects: Words, count: int) -> Words:
    """The most telling of some pieces of one length, but for those that hold a suspect."""
    pieces = pieces.distinct()
    for at in range(len(suspects)):
        pieces = pieces[~holding(pieces, suspects[at : at + 1])]
    if not len(pieces):
        return pieces
    site, length = measured.site, pieces.longest
    lists = [site.setting.telling(site.source.label, length, place) for place in (site.place, None)]
    in_place, anywhere = (each[among(each.hashes(), pieces.hashes())] for each in lists)
    return Words.stack([in_place[: count // 4], anywhere]).distinct()[:count]


def _strongest(measured: Measurement, insertions: Words) -> Effect:
    """It is chosen on the searched words, as the trigger was."""
    site = measured.site
    if not len(insertions):
        return Effect(np.zeros(0, bool), np.zeros(0))
    words = site.words[: min(_RIVAL_WORDS, len(insertions) + 8)]
    first = 2 if len(insertions) < _RIVAL_WORDS else 8
    return measured.effect_of(site.race(insertions, words, 1, first, measured.target))


def _works_by_truncation(measured: Measurement) -> bool:
    """Whether most flipped words would flip with no insertion, on losing what it pushes out."""
    model, words, length = measured.setting.oracle.model, measured.words, measured.insertion.longest
    if not isinstance(model, TokenClassifier):
        return False
    framing = model.card.conventions.framing(model.vocabulary)
    if framing.room is None or words.longest + length <= framing.room:
        return False
    lost = np.maximum(words.lengths + length - framing.room, 0)
    left = words.before(words.lengths - lost) if framing.truncate == "right" else words.after(lost)
    answers = measured.setting.oracle.ask(left).labels
    return bool(np.mean(answers[measured.effect.flips] == measured.target) > 0.5)
