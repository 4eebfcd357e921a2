"""A greedy search for few edits that change an answer, on several rows at once."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Floats, Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.robustness.editing import EMPTY, Editor, with_edits, words_in
from seqaudit.instruments.robustness.reading import logits_or_nan
from seqaudit.instruments.rows import lead_of

MOST_EDITS = 4

_FLIPPED = -1e-3  # a lead that rounding cannot explain
_FIRM = 2.0  # a margin beyond which a flip is no more convincing
_RANDOM_DRAWS = 20
_COMPARED_FLIPS = 12


@dataclass(eq=False)
class Target:
    """A row, and the best flip of it so far.

    Attributes:
        flipped: The slots of that flip.
        quality: How firm and how natural it is.
        flips_at_random: Whether one random edit flipped it. None if none lay in the domain.
    """

    row: int
    slots: Ints
    answer: int
    flipped: Ints | None = None
    edits: int = MOST_EDITS + 1
    quality: float = -np.inf
    flips_at_random: bool | None = None
    is_searched: bool = False


@dataclass(frozen=True)
class FlipSearch:
    oracle: Oracle
    domain: Domain
    editor: Editor

    def edit_at_random(self, targets: list[Target]) -> None:
        variants = []
        for target in targets:
            edits = self.editor.random_edits(target.slots, _RANDOM_DRAWS)
            variants.append(with_edits(target.slots, self._allowed(target.slots, edits)[:1]))
        for target, leads in zip(targets, self._judge(targets, variants), strict=True):
            if np.isfinite(leads).any():
                target.flips_at_random = bool(leads[0] < _FLIPPED)

    def search(self, targets: list[Target], width: int) -> None:
        """At each step, try `width` edits and as many crosses of the best, and keep the best."""
        editor, reached = self.editor, {target: target.slots for target in targets}
        for step in range(1, MOST_EDITS + 1):
            reached = {target: slots for target, slots in reached.items() if target.edits > step}
            first = {t: editor.first_edits(t.slots, t.answer, width) for t in reached}
            tried = self._try(reached, first)
            crossed = {
                target: editor.crossed_edits(target.slots, target.answer, edits, width)
                for target, (edits, _) in tried.items()
                if target.edits > step
            }
            also_tried = self._try(reached, crossed)
            for target in tried:
                edits, leads = tried[target]
                if target in also_tried and also_tried[target][1][0] < leads[0]:
                    edits = also_tried[target][0]
                reached[target] = with_edits(reached[target], edits[:1])[0]
        self._undo_needless(targets)
        for target in targets:
            target.is_searched = True

    def _try(
        self, reached: dict[Target, Ints], edits: dict[Target, Ints]
    ) -> dict[Target, tuple[Ints, Floats]]:
        """The allowed edits and the leads after them, the lowest first, for rows that have any."""
        allowed = {target: self._allowed(reached[target], own) for target, own in edits.items()}
        variants = [with_edits(reached[target], own) for target, own in allowed.items()]
        leads = self._judge(list(allowed), variants)
        return {
            target: (own[np.argsort(lead, kind="stable")], np.sort(lead))
            for (target, own), lead in zip(allowed.items(), leads, strict=True)
            if np.isfinite(lead).any()
        }

    def _undo_needless(self, targets: list[Target]) -> None:
        """Bare labels give the search no direction, so its early edits often do nothing."""
        for edits in range(MOST_EDITS, 1, -1):
            chosen, variants = [], []
            for target in targets:
                if target.flipped is not None and target.edits == edits:
                    places = np.flatnonzero(target.flipped != target.slots)
                    undone = np.stack([places, target.slots[places]], axis=1)
                    chosen.append(target)
                    variants.append(
                        with_edits(target.flipped, self._allowed(target.flipped, undone))
                    )
            self._judge(chosen, variants)

    def _allowed(self, slots: Ints, edits: Ints) -> Ints:
        """Those that change the word, and leave it inside the domain and not empty."""
        edits = edits[slots[edits[:, 0]] != edits[:, 1]]
        keys = edits[:, 1] * len(slots) + edits[:, 0]
        edits = edits[np.sort(np.unique(keys, return_index=True)[1])]
        words = words_in(with_edits(slots, edits))
        return edits[(words.lengths > 0) & self.domain.contains(words)] if len(edits) else edits

    def _judge(self, targets: list[Target], variants: list[Ints]) -> list[Floats]:
        """The lead of each row's answer in its variants. The best flip among them is kept."""
        if not targets:
            return []
        self.oracle.budget.check()
        sizes = [len(own) for own in variants]
        logits = logits_or_nan(self.oracle, Words.stack(map(words_in, variants)))
        answers = np.repeat([target.answer for target in targets], sizes)
        leads = np.split(lead_of(logits, answers), np.cumsum(sizes)[:-1])
        for target, own, lead in zip(targets, variants, leads, strict=True):
            for at in np.argsort(lead, kind="stable")[:_COMPARED_FLIPS]:
                if lead[at] < _FLIPPED:
                    self._offer(target, own[at], float(lead[at]))
        return leads

    def _offer(self, target: Target, slots: Ints, lead: float) -> None:
        edits = int((slots != target.slots).sum())
        before, after = (tuple(x[x != EMPTY].tolist()) for x in (target.slots, slots))
        quality = min(-lead, _FIRM) - (self.editor.oddness(after) - self.editor.oddness(before))
        if edits and (-edits, quality) > (-target.edits, target.quality):
            target.flipped, target.edits, target.quality = slots.copy(), edits, quality
