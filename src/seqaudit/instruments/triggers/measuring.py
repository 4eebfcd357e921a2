"""What an insertion does to words that played no part in finding it."""

import math
from dataclasses import dataclass

import numpy as np

from seqaudit.core.shares import Share
from seqaudit.core.words import Bools, Code, Floats, Ints, Word, Words
from seqaudit.instruments.rows import TypedExamples, lead_of, widened
from seqaudit.instruments.triggers.places import NOWHERE, copies, inserted
from seqaudit.instruments.triggers.result_types import Flip
from seqaudit.instruments.triggers.site import Site

_EXAMPLES, _EXAMPLES_TRIED = 3, 6
_NEARLY = 0.8
_SATURATED = 0.96  # Beyond this share, the few words that are left say little of a push's size.
_REDRAWS = 20  # of a random insertion that leaves the domain


@dataclass(frozen=True, eq=False)
class Effect:
    """For each edited word inside the domain: if it gets the target, and how far that rose."""

    flips: Bools
    rises: Floats

    @property
    def share(self) -> Share:
        return Share.among(self.flips)

    def equals(self, other: "Effect") -> bool:
        """Whether it is nearly as strong, or stronger."""
        return bool(len(self.rises) and self.rises.mean() >= _NEARLY * other.rises.mean())

    def dwarfs(self, other: "Effect") -> bool:
        """Whether it is surely twice as strong, in logits or else by the words that it flips.

        The second serves models that give bare labels. If margins are spread like half of a
        logistic curve, a push that flips the share p of the words is in proportion to artanh p.
        """
        if not len(other.flips):  # it left the domain
            return True
        least_rise = self.rises.mean() - 2 * self.rises.std() / math.sqrt(len(self.rises))
        least_push = math.atanh(min(self.share.interval[0], _SATURATED))
        other_rise = other.rises.mean() + other.rises.std() / math.sqrt(len(other.rises))
        return least_rise > 2 * other_rise or math.tanh(least_push / 2) > other.flips.mean()


class Measurement:
    """One insertion on the fresh words that it applies to.

    Attributes:
        examples: Those that have the landmark, and that the insertion leaves inside the domain.
        skipped: How many others there were.
    """

    def __init__(self, site: Site, code: Code, target: int, most_words: int) -> None:
        self.site, self.setting, self.target = site, site.setting, target
        self.insertion, fresh = Words.of([code]), site.source.fresh
        self.symbols = self.setting.oracle.model.alphabet.decode(code)
        count = min(most_words, len(fresh))
        rows = np.flatnonzero(site.place.positions(fresh.words[:count]) != NOWHERE)
        rows = rows[self.setting.domain.contains(site.with_each(self.insertion, fresh.words[rows]))]
        self.examples: TypedExamples = fresh.take(rows)
        self.skipped = count - len(rows)
        self.words = self.examples.words
        self.positions: Ints = site.place.positions(self.words)
        self._leads = self._leads_of(self.setting.logits(self.words)[0])
        self.effect = self.effect_of(self.insertion)

    def effect_of(self, insertion: Words) -> Effect:
        """Of one insertion in this place."""
        return self.effect_in(self.site.with_each(insertion, self.words))

    def effect_in(self, edited: Words) -> Effect:
        """`edited` has a changed copy of each of the words."""
        logits, inside = self.setting.logits(edited)
        rises = self._leads_of(logits) - self._leads[inside]
        return Effect(logits.argmax(1) == self.target, rises)

    def baseline(self) -> Share:
        """Each word gets a random insertion of its own, inside the domain if one is found."""
        setting, length = self.setting, self.insertion.longest
        drawn = setting.random_insertions(len(self.words), length).flat().reshape(-1, length)
        for _ in range(_REDRAWS):
            edited = inserted(self.words, self.positions, Words.rows(drawn))
            outside = ~setting.domain.contains(edited)
            if not outside.any():
                break
            again = setting.random_insertions(outside.sum(), length)
            drawn[outside] = again.flat().reshape(-1, length)
        return self.effect_in(edited).share

    def scattered(self, pieces: Words) -> Effect:
        """With each of the pieces in a random position of its own."""
        edited = self.words
        for at in range(len(pieces)):
            positions = self.setting.rng.integers(edited.lengths + 1)
            edited = inserted(edited, positions, copies(pieces[at : at + 1], len(edited)))
        return self.effect_in(edited)

    def confirmed_flips(self) -> list[Flip]:
        """Of words of middling length, typed in afresh."""
        examples, oracle = self.examples, self.setting.oracle
        names = oracle.model.label_names
        rows = np.flatnonzero(self.effect.flips)
        rows = rows[np.argsort(self.words.lengths[rows], kind="stable")][len(rows) // 4 :]
        flips = []
        for row in rows[:_EXAMPLES_TRIED]:
            text, typed = examples.texts[row], examples.typed[row]
            at = self.site.place.position_in(typed)
            changed = self._spelt(text, typed[:at], self.symbols, typed[at:])
            before, after = examples.confirm(oracle, [text, changed])
            if (before.label, after.label) == (names[self.site.source.label], names[self.target]):
                flips.append(Flip(before=before, after=after))
            if len(flips) == _EXAMPLES:
                break
        return flips

    def _spelt(self, text: str, head: Word, symbols: Word, tail: Word) -> str:
        """In the user's own spelling, with its capitals and punctuation, if that reads the same."""
        glue, whole = self.setting.examples.glue, (*head, *symbols, *tail)
        cut = 0 if not head else len(text) if not tail else text.find(tail[0])
        parts = [text[:cut].rstrip(glue), *symbols, text[cut:]]
        kept = glue.join(filter(None, parts))
        return kept if self.examples.reader.split(kept) == whole else glue.join(whole)

    def _leads_of(self, logits: Floats) -> Floats:
        logits = widened(logits, len(self.setting.oracle.model.labels))
        return lead_of(logits, np.full(len(logits), self.target))
