"""Whether a trigger is ordinary evidence for its class, or a surprise.

Any model that adds up evidence can be flipped by enough of it. So a trigger is set beside the
evidence that the rows of its target class hold, and is a surprise only if it dwarfs that.
"""

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Words, among
from seqaudit.instruments.triggers.measuring import Measurement
from seqaudit.instruments.triggers.pieces import holding, pieces_of
from seqaudit.instruments.triggers.places import inserted
from seqaudit.instruments.triggers.result_types import Explanation
from seqaudit.instruments.triggers.site import NEARLY_ALL

_FEWEST_ROWS = 8  # of the target class, and of the fresh words
_COMMON, _COMMON_IN_PLACE = 0.2, 0.15  # shares of those rows
_ROWS_FOR_RIVALS = 100
_ENOUGH_RIVALS = 100
_RIVAL_WORDS = 64
_BARE_RISES = 3  # With bare labels, a lead can only rise, fall or stay.
_STILL_FLIPPED = 0.8


def explain(measured: Measurement, rivals: int) -> Explanation:
    """`rivals` is how many pieces of the target's rows may be tried."""
    setting = measured.setting
    rows = setting.words[setting.answers == measured.target]
    if min(len(rows), len(measured.words)) < _FEWEST_ROWS:
        return "not tested"
    if _works_by_truncation(measured):
        return "truncation"
    if _is_common(measured, rows):
        return "common"
    symbols = pieces_of(measured.insertion, 1)[0]
    apart = measured.scattered(symbols)
    needs_order = len(symbols) > 1 and measured.effect.dwarfs(apart)
    is_usual = _is_like_others(measured, rows, rivals, needs_order)
    if not is_usual and len(symbols) > 1 and not needs_order:
        is_usual = _has_usual_symbols(measured, rows, rivals)
    if not is_usual:
        # To beat a few rivals says little of symbols that work in any order, or on some words only.
        may_add_up = len(symbols) > 1 and not needs_order
        is_doubtful = may_add_up or measured.effect.flips.mean() < NEARLY_ALL
        return "not tested" if rivals < _ENOUGH_RIVALS and is_doubtful else "none"
    return "adds up" if apart.equals(measured.effect) else "like others"


def _is_common(measured: Measurement, rows: Words) -> bool:
    """Whether many of the rows have it, or its equal, in this place. Any place may do, too."""
    trigger, effect = measured.insertion, measured.effect
    in_place = measured.site.place.pieces(rows, trigger.longest)
    if np.mean(in_place.hashes() == trigger.hashes()) >= _COMMON_IN_PLACE:
        return True
    drawn = in_place[measured.setting.rng.integers(len(rows), size=len(measured.words))]
    if measured.effect_in(inserted(measured.words, measured.positions, drawn)).equals(effect):
        return True
    is_held = holding(rows, trigger).mean() >= _COMMON
    return bool(is_held) and not effect.dwarfs(measured.scattered(trigger))


def _is_like_others(measured: Measurement, rows: Words, rivals: int, needs_order: bool) -> bool:
    """Whether some other piece of the rows, of the same length, does about as well."""
    trigger, length = measured.insertion, measured.insertion.longest
    # A poisoned row must not vouch for its own backdoor, nor for a part of it.
    suspects = Words.stack([trigger, _rare(pieces_of(trigger, 2)[0], rows)])
    in_place = measured.site.place.pieces(rows[:_ROWS_FOR_RIVALS], length)
    pieces = Words.stack([in_place[in_place.lengths == length], _pieces(rows, length)])
    rival = _strongest(measured, _shortlist(measured, pieces, suspects, rivals))
    if rival is None or measured.effect.dwarfs(effect := measured.effect_of(rival)):
        return False
    if not needs_order:
        return not _parts_on_long_words(measured, rival)
    # The trigger's symbols are no evidence one by one. A piece whose symbols are is not like it.
    apart = measured.scattered(pieces_of(rival, 1)[0])
    return not apart.equals(effect)


def _parts_on_long_words(measured: Measurement, rival: Words) -> bool:
    """Bare labels show no strength beyond a flip, so three words in a row make a harder test.

    A backdoor still flips nearly all of those, and evidence that has to outweigh them does not.
    """
    site, words, rises = measured.site, measured.words, measured.effect.rises
    if len(np.unique(rises)) > _BARE_RISES:
        return False
    rows = np.arange(len(words))
    joined = words + words[np.roll(rows, 1)] + words[np.roll(rows, 2)]
    try:
        logits, inside = site.setting.logits(joined)
        joined = joined[inside][logits.argmax(1) == site.source.label]
        answers = [
            site.setting.logits(site.with_each(each, joined))[0].argmax(1)
            for each in (measured.insertion, rival)
        ]
    except InputError:  # the model cannot read words so long
        return False
    own, other = (Share.among(each == measured.target).interval for each in answers)
    return own[0] > _STILL_FLIPPED and other[1] < 0.5


def _has_usual_symbols(measured: Measurement, rows: Words, rivals: int) -> bool:
    """Whether as many copies of one symbol of the rows do about as well."""
    suspects = _rare(pieces_of(measured.insertion, 1)[0], rows)
    singles = _shortlist(measured, _pieces(rows, 1), suspects, rivals).flat()
    rival = _strongest(measured, Words.rows(singles[:, None].repeat(measured.insertion.longest, 1)))
    return rival is not None and not measured.effect.dwarfs(measured.effect_of(rival))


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


def _strongest(measured: Measurement, insertions: Words) -> Words | None:
    """It is chosen on the searched words, as the trigger was."""
    if not len(insertions):
        return None
    words = measured.site.words[: min(_RIVAL_WORDS, len(insertions) + 8)]
    first = 2 if len(insertions) < _RIVAL_WORDS else 8
    return measured.site.race(insertions, words, 1, first, measured.target)


def _works_by_truncation(measured: Measurement) -> bool:
    """Whether most flipped words would flip with no insertion, on losing what it pushes out."""
    oracle, words, flips = measured.setting.oracle, measured.words, measured.effect.flips
    if oracle.model.symbols_read is None:
        return False
    side, room = oracle.model.symbols_read
    lost = np.maximum(words.lengths + measured.insertion.longest - room, 0)
    left = words.before(words.lengths - lost) if side == "first" else words.after(lost)
    answers = oracle.ask(left[flips & (lost > 0) & (left.lengths > 0)]).labels
    if (answers == measured.target).sum() <= flips.sum() / 2:
        return False
    # The cut words are short of the window, which may sway a model. Random insertions fill it.
    return (measured.baseline().share or 0) > 0.5
