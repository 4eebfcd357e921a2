"""Tasks that any text provides: length, content and order (Adi et al.), and bigram shift."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from seqaudit.core.errors import InputError
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.splits import Text, unleaked
from seqaudit.instruments.probing.task import Task, numbered

Bins = int | Sequence[int]
"""How many bins of equal size, or the shortest length of each."""

_TRADES = 30


def length_task(text: Text, bins: Bins) -> Task:
    lengths = np.array(list(map(len, text.sentences)))
    if isinstance(bins, int):
        lowest = np.unique(np.quantile(lengths, np.arange(bins) / bins, method="higher"))
    else:
        lowest = np.unique(bins)
    if not len(lowest := lowest[lowest <= lengths.max()]):
        raise InputError(f"The longest sentence has {lengths.max()} words, too few for --bins.")
    ranges = pairwise([*lowest.tolist(), lengths.max() + 1])
    classes = tuple(str(low) if end == low + 1 else f"{low}-{end - 1}" for low, end in ranges)
    targets = np.searchsorted(lowest, lengths, "right") - 1
    task = task_on(text, "length", range(len(lengths)), targets, classes, "")
    return task.keeping(targets >= 0, "sentences shorter than the first bin")


def content_task(text: Text, rng: Generator) -> Task:
    """Each split's absent words are its present words reshuffled, so a word alone tells nothing."""
    words = [sentence.words for sentence in text.sentences]
    present = [each[rng.integers(len(each))] for each in words]
    # Each sentence's absent word is the present word of its lender.
    lender = np.arange(len(words))

    def fits(sentence: int, word: str) -> bool:
        folded = word.casefold()
        return all(folded != other.casefold() for other in words[sentence])

    for split in (TRAIN, DEV, TEST):
        members = rng.permutation(np.flatnonzero(text.split == split)).tolist()
        for own in members:
            if lender[own] != own:
                continue
            for other in (members[at] for at in rng.integers(len(members), size=_TRADES)):
                if fits(own, present[lender[other]]) and fits(other, present[own]):
                    lender[own], lender[other] = lender[other], own
                    break
    owners = np.flatnonzero(lender != np.arange(len(words)))
    asked = [[word] for at in owners for word in (present[at], present[lender[at]])]
    reason = "sentences for which no absent word was found"
    task = task_on(
        text, "content", owners.repeat(2), [1, 0] * len(owners), ("absent", "present"), reason
    )
    return replace(task, asked=np.array(asked, object).reshape(-1, 1))


def order_task(text: Text, rng: Generator) -> Task:
    """Two words that each occur once, asked in both orders."""
    owners, asked = [], []
    for at, sentence in enumerate(text.sentences):
        counts = Counter(word.casefold() for word in sentence.words)
        single = [word for word in sentence.words if counts[word.casefold()] == 1]
        if len(single) > 1:
            first, second = (single[i] for i in sorted(rng.choice(len(single), 2, replace=False)))
            owners += [at, at]
            asked += [[first, second], [second, first]]
    reason = "sentences without two words that occur once"
    task = task_on(text, "order", owners, [1, 0] * (len(owners) // 2), ("after", "before"), reason)
    return replace(task, asked=np.array(asked, object).reshape(-1, 2))


def bigram_shift_task(text: Text, rng: Generator) -> Task:
    """Half the sentences have two neighbours swapped: never the first word, nor punctuation."""
    sentences, owners, targets = list(text.sentences), [], []
    for at, sentence in enumerate(text.sentences):
        words = list(sentence.words)
        plain = [word[0].isalnum() and word[-1].isalnum() for word in words]
        pairs = [i for i in range(1, len(words) - 1) if plain[i] and plain[i + 1]]
        if not (pairs := [i for i in pairs if words[i] != words[i + 1]]):
            continue
        owners.append(at)
        targets.append(int(rng.integers(2)))
        if targets[-1]:
            i = pairs[rng.integers(len(pairs))]
            words[i : i + 2] = words[i + 1], words[i]
        # Intact ones are glued anew too, or a treebank's spacing would give the answer away.
        sentences[at] = sentence.with_words(words)
    reason = "sentences with no two words to swap"
    task = task_on(text, "bigram-shift", owners, targets, ("intact", "swapped"), reason)
    kept = unleaked(numbered([sentences[at].identity for at in owners]), task.split)
    return replace(task, sentences=sentences).keeping(kept, "swaps that repeat another sentence")


def permuted(text: Text, rng: Generator) -> Text:
    shuffled = [
        each.with_words(each.words[at] for at in rng.permutation(len(each)))
        for each in text.sentences
    ]
    return replace(text, sentences=shuffled)


def with_random_words(text: Text, rng: Generator) -> Text:
    """Sentences of the same lengths, whose words are drawn from the whole text."""
    pool = [word for sentence in text.sentences for word in sentence.words]
    drawn = [
        each.with_words(pool[at] for at in rng.integers(len(pool), size=len(each)))
        for each in text.sentences
    ]
    return replace(text, sentences=drawn)


def task_on(
    text: Text, name: str, owners: Any, targets: Any, classes: tuple[str, ...] | None, reason: str
) -> Task:
    """`reason` describes the sentences that own no example."""
    owner = np.array(owners, np.int64)
    skipped = Counter({reason: len(text.sentences) - len(np.unique(owner))})
    values = np.array(targets, np.int64 if classes is not None else np.float64)
    return Task(
        name, text.sentences, owner, text.split[owner], values, classes,
        splitting=text.splitting, skipped=+skipped,
    )  # fmt: skip
