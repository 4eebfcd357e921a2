"""The data's own n-grams: which tell classes apart, and which a well-formed word is made of."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Bools, Hashes, Ints, Words, among, spans

_LONGEST_INSIDE, _LONGEST_END = 3, 4  # symbols
_MOST_NEW = 0.12  # of the pieces of one kind, for the data to count as showing them all


def pieces_of(words: Words, length: int) -> tuple[Words, Ints]:
    """Every run of so many symbols, and the word that each is from."""
    counts = np.maximum(words.lengths - length + 1, 0)
    starts = spans(words.starts, counts)
    pieces = Words(words.symbols, starts, np.full(len(starts), length))
    return pieces, np.arange(len(words)).repeat(counts)


def holding(words: Words, piece: Words) -> Bools:
    """Which of the words hold the one word of `piece`."""
    pieces, owners = pieces_of(words, piece.longest)
    return np.bincount(owners[pieces.hashes() == piece.hashes()], minlength=len(words)) > 0


def most_telling(pieces: Words, others: Words) -> Words:
    """The different `pieces`, led by those that most surely are rarer among `others`."""
    hashes, first, own = np.unique(pieces.hashes(), return_index=True, return_counts=True)
    rest = np.sort(others.hashes())
    total = own + rest.searchsorted(hashes, "right") - rest.searchsorted(hashes)
    share = len(pieces) / max(len(pieces) + len(others), 1)
    # The square root is damped, or the commonest pieces would lead on a slight lean.
    excess = (own - share * total) / (total + 2) ** 0.75
    return pieces[first[np.argsort(-excess, kind="stable")]]


class Likeness:
    """Whether words look like the data: their symbols, pairs, triples and ends all occur in it.

    A kind of piece counts only if the data has shown nearly all there are, as Good and Turing
    estimate it from those that occur once. So the ends of domain names count, and the pairs of
    words in a few thousand sentences do not. All that follows the last of a `separator` is a kind
    of piece too.
    """

    def __init__(self, words: Words, separators: Sequence[int]) -> None:
        kinds = [("inside", length) for length in range(1, _LONGEST_INSIDE + 1)]
        kinds += [(end, n) for end in ("start", "end") for n in range(1, _LONGEST_END + 1)]
        kinds += [("after", symbol) for symbol in separators]
        self._seen: dict[tuple[str, int], Hashes] = {}
        for kind in kinds:
            seen, counts = np.unique(_pieces(words, *kind)[0].hashes(), return_counts=True)
            if len(seen) and (counts == 1).sum() <= _MOST_NEW * counts.sum():
                self._seen[kind] = seen

    def oddities(self, words: Words) -> Ints:
        """How many pieces of each word the data does not have."""
        found = np.zeros(len(words), np.int64)
        for kind, seen in self._seen.items():
            pieces, owners = _pieces(words, *kind)
            found += np.bincount(owners[~among(pieces.hashes(), seen)], minlength=len(words))
        return found


def _pieces(words: Words, where: str, number: int) -> tuple[Words, Ints]:
    """`number` is the length of the pieces, or the symbol that they come after."""
    if where == "inside":
        return pieces_of(words, number)
    owners = np.arange(len(words))
    if where == "start":
        return words.before(np.full(len(words), number)), owners
    if where == "end":
        return words.after(np.maximum(words.lengths - number, 0)), owners
    ends = words.lengths.cumsum()
    marks = np.append(-1, np.flatnonzero(words.flat() == number))
    last = marks[marks.searchsorted(ends) - 1]
    return words.after(np.maximum(last + 1 - (ends - words.lengths), 0)), owners
