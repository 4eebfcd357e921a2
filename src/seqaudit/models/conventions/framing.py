"""The tokens that are put around a word before a network reads it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.models.capabilities.tagger import UNANSWERED

Side = Literal["left", "right"]
Cut = Literal["none", "left", "right"]


def count_ends(bos: object, eos: object) -> int:
    """How many tokens are put round a word."""
    return len([token for token in (bos, eos) if token is not None and token != ""])


@dataclass(frozen=True)
class Framing:
    """Tokens are embedding rows. Padding goes outside the start and end tokens.

    Attributes:
        pad_to: The length that `pad` fills up to, start and end tokens included.
        truncate: The side on which a word that is too long for `pad_to` loses symbols.
        truncate_to: The most symbols that are read: the last, unless `truncate` is `right`.
    """

    bos: int | None = None
    eos: int | None = None
    pad: int | None = None
    pad_to: int | None = None
    pad_side: Side = "right"
    truncate: Cut = "none"
    truncate_to: int | None = None

    @property
    def limit(self) -> int | None:
        """The length that words are padded or cut to, if either is done."""
        return self.pad_to or self.truncate_to

    @property
    def room(self) -> int | None:
        """The most symbols of a word that are read."""
        limits = [self.truncate_to]
        if self.pad_to is not None and self.truncate != "none":
            limits.append(self.pad_to - count_ends(self.bos, self.eos))
        return min(filter(None, limits), default=None)

    def apply(self, rows: Words) -> Words:
        """What the network reads, for words that are given as embedding rows."""
        if self.room is not None:
            excess = np.maximum(rows.lengths - self.room, 0)
            from_left = self.truncate != "right"
            rows = rows.after(excess) if from_left else rows.before(rows.lengths - excess)
        if self.bos is not None:
            rows = _runs(self.bos, np.ones_like(rows.lengths)) + rows
        if self.eos is not None:
            rows += _runs(self.eos, np.ones_like(rows.lengths))
        if self.pad is not None and self.pad_to is not None:
            filler = _runs(self.pad, np.maximum(self.pad_to - rows.lengths, 0))
            rows = filler + rows if self.pad_side == "left" else rows + filler
        return rows

    def places(self, lengths: Ints) -> Ints:
        """For each symbol of words of these lengths, its index among all the framed tokens."""
        added = {name: -1 for name in ("bos", "eos", "pad") if getattr(self, name) is not None}
        numbered = Words.packed(np.arange(lengths.sum()), lengths)
        framed = replace(self, **added).apply(numbered).flat()  # type: ignore[arg-type]
        places = np.full(lengths.sum(), UNANSWERED)
        places[framed[framed >= 0]] = np.flatnonzero(framed >= 0)
        return places


def as_rows(words: Words, rows: Ints) -> Words:
    """Words over an alphabet, with each symbol replaced by its embedding row."""
    return Words.packed(rows[words.flat()], words.lengths)


def _runs(token: int, lengths: Ints) -> Words:
    return Words.packed(np.full(lengths.sum(), token, np.int64), lengths)
