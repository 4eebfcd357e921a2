"""English agreement items with Penn tags: from a treebank, or from Linzen et al.'s files."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from seqaudit.core.errors import InputError, listing
from seqaudit.data.conllu import Tree
from seqaudit.data.pairs.linzen import LinzenItem, linzen_items, linzen_pair
from seqaudit.data.pairs.pair import whole_number
from seqaudit.instruments.syntax.treebank.items import agreement_items

COMMON_NOUNS = ("NN", "NNS")
PRESENT = ("VBZ", "VBP")

_PAPER_SPLIT_FROM = 100_000  # items
_LONGEST_ENDING = 4


class Tagged(NamedTuple):
    """A sentence in lower case. Positions count from 0.

    Attributes:
        subject: None in the subset, which does not give it.
        between: For each common noun between subject and verb, whether it has the other number.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...]
    verb: int
    wrong_form: str
    attractors: int
    subject: int | None = None
    between: tuple[bool, ...] = ()
    relative_clause: str = ""

    @property
    def is_plural(self) -> bool:
        return self.tags[self.verb] == "VBP"


class Split(NamedTuple):
    train: Sequence[Tagged]
    dev: Sequence[Tagged]
    test: Sequence[Tagged]


def from_treebank(trees: Sequence[Tree], seed: int) -> list[Tagged]:
    found = []
    for item in agreement_items(trees, linzen=True, seed=seed).items:
        words = tuple(word.form.lower() for word in item.tree.words)
        tags = tuple(word.xpos for word in item.tree.words)
        if tags[item.target] in PRESENT:
            between = tuple(number != item.number for number in item.between)
            facts = sum(between), item.cue, between, item.relative_clause
            found.append(Tagged(words, tags, item.target, item.wrong_form.lower(), *facts))
    return found


def from_table(file: Path) -> Iterator[Tagged]:
    """The 18-column file. Verbs with no form of the other number are passed over."""
    for item in linzen_items(file):
        place = f"{file}, line {item.line}"
        if missing := [name for name in ("pos_sentence", "subj_index") if name not in item.cells]:
            raise InputError(f"{file} lacks {listing(missing)}, which training needs.")
        tags = list(map(sys.intern, item.cells["pos_sentence"].upper().split()))
        subject = whole_number(item.cells["subj_index"], "subj_index", place) - 1
        if len(tags) != len(item.words) or not 0 <= subject < item.verb_index:
            raise InputError(
                f"{place}: pos_sentence needs a tag for each word, and subj_index must come before "
                "verb_index."
            )
        tags[item.verb_index] = verb = sys.intern(item.cells["verb_pos"].upper())
        nouns = (tag for tag in tags[subject + 1 : item.verb_index] if tag in COMMON_NOUNS)
        between = tuple((tag == "NNS") != (verb == "VBP") for tag in nouns)
        clause = linzen_pair(item, str(file)).facts.get("relative_clause", "")
        if item.bad_form:
            words = tuple(sys.intern(word.lower()) for word in item.words)
            head = words, tuple(tags), item.verb_index, item.bad_form.lower()
            yield Tagged(*head, sum(between), subject, between, clause)


class Lexicon:
    """How often each word has each tag, and each ending among rare words."""

    def __init__(self, tagged: Iterable[tuple[str, str]]) -> None:
        self.tags: dict[str, Counter[str]] = defaultdict(Counter)
        self._endings: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, tag), times in Counter(tagged).items():
            self.tags[word][tag] = times
            for size in range(_LONGEST_ENDING + 1):
                self._endings[word[max(0, len(word) - size) :]][tag] += 1

    def guess(self, word: str) -> str:
        """Its commonest tag, or else that of the words with its longest known ending."""
        endings = (word[at:] for at in range(max(0, len(word) - _LONGEST_ENDING), len(word) + 1))
        counts = self.tags.get(word) or next(filter(None, map(self._endings.get, endings)))
        return max(counts, key=counts.__getitem__)

    def can_be(self, word: str, tags: Sequence[str]) -> bool:
        return any(tag in self.tags.get(word, ()) for tag in tags)

    def tagged(self, item: LinzenItem) -> Tagged:
        """An item of the subset. Of two forms of a verb, the singular has an ending in *s*."""
        words = tuple(word.lower() for word in item.words)
        good, bad = item.good_form.lower(), item.bad_form.lower()
        singular = max((good, bad), key=lambda form: (form.endswith("s"), len(form)))
        tags = list(map(self.guess, words))
        tags[item.verb_index] = PRESENT[good != singular]
        return Tagged(words, tuple(tags), item.verb_index, bad, item.attractors)


def splits(items: Sequence[Tagged], folds: int, seed: int) -> list[Split]:
    """The paper's 9%, 1% and 90% of a large set. A small one is tested in folds, each item once."""
    rng, size = Random(seed), len(items)
    if size >= _PAPER_SPLIT_FROM:
        mixed = rng.sample(items, size)
        taught, seen = size * 9 // 100, size // 10
        return [Split(mixed[:taught], mixed[taught:seen], mixed[seen:])]
    found = []
    for fold in range(folds):  # of neighbours, so that few documents lie in both parts
        start, end = size * fold // folds, size * (fold + 1) // folds
        rest = [*items[:start], *items[end:]]
        rng.shuffle(rest)
        found.append(Split(rest[len(rest) // 10 :], rest[: len(rest) // 10], items[start:end]))
    return found
