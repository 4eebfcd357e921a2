"""Training, tuning and test sets that share no sentence, duplicates included."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from seqaudit.core.words import Ints
from seqaudit.data.corpus import Corpus, Entry
from seqaudit.data.sentence import Sentence
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.task import numbered

_SHARES = {TEST: 0.2, DEV: 0.1}


@dataclass(frozen=True)
class Text:
    """The sentences that all tasks of a run draw on.

    Attributes:
        split: That of each sentence.
        splitting: How the splits came about, in a phrase.
    """

    entries: Sequence[Entry]
    sentences: Sequence[Sentence]
    split: Ints
    splitting: str
    skipped: Counter[str]

    def keeping(self, kept: Sequence[bool], reason: str) -> "Text":
        entries = list(compress(self.entries, kept))
        skipped = self.skipped + Counter({reason: len(kept) - len(entries)})
        sentences = list(compress(self.sentences, kept))
        return Text(entries, sentences, self.split[np.array(kept, bool)], self.splitting, skipped)


def split_text(corpus: Corpus, seed: int, sample: int | None = None) -> Text:
    """The data's own splits if it has a training and a test set; else random ones."""
    rng, entries = np.random.default_rng(seed), list(corpus.entries)
    skipped = Counter({"sentences that are empty": sum(not len(e.sentence) for e in entries)})
    entries = [entry for entry in entries if len(entry.sentence)]
    if sample is not None and sample < len(entries):
        skipped["sentences outside the sample"] = len(entries) - sample
        # A larger sample holds the smaller, whose vectors are then in the cache.
        entries = [entries[at] for at in np.sort(rng.permutation(len(entries))[:sample])]
    identities = numbered([entry.sentence.identity for entry in entries])
    given = {entry.split for entry in entries}
    if None in given or not {TRAIN, TEST} <= given:
        split, splitting = random_split(identities.tolist(), rng), "at random, by sentence"
    else:
        split, splitting = np.array([entry.split for entry in entries]), "as in the data"
        if DEV not in given:
            carved = random_split(identities[split == TRAIN].tolist(), rng)
            split[split == TRAIN] = np.where(carved == DEV, DEV, TRAIN)
            splitting += ", with a tenth of the training set to tune on"
    text = Text(entries, [entry.sentence for entry in entries], split, splitting, skipped)
    kept = unleaked(identities, split).tolist()
    return text.keeping(kept, "sentences that repeat one of an earlier split")


def random_split(groups: Sequence[Hashable], rng: np.random.Generator) -> Ints:
    """Each group stays together. One that would dominate a held-out set goes to training."""
    numbers = numbered(groups)
    sizes = np.bincount(numbers)
    split = np.full(len(sizes), TRAIN)
    waiting = rng.permutation(len(sizes))
    waiting = waiting[
        sizes[waiting] <= max(len(numbers) / 20, 2 * np.median(sizes) if groups else 0)
    ]
    for part, share in _SHARES.items():
        count = np.searchsorted(sizes[waiting].cumsum(), share * len(numbers)) + 1
        chosen, waiting = np.split(waiting, [count])
        split[chosen] = part
    return split[numbers]


def unleaked(groups: Ints, split: Ints) -> np.ndarray:
    """Which items are in the earliest split that their group occurs in."""
    earliest = np.full(groups.max(initial=0) + 1, TEST)
    np.minimum.at(earliest, groups, split)
    return split == earliest[groups]
