"""Words to keep: variations of the user's, or words made up where there are none."""

import numpy as np

from seqaudit.automata.sampling import uniform_words
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.learning.word_source import DEFAULT_LENGTH
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.variation import edited, pick, spliced
from seqaudit.instruments.rows import lead_of

_SYMBOLS, _FEWEST, _LONGEST = 120_000, 600, 400  # of the words that are made up
_CLIMBING_STEPS = 25
_WANTED_LEADS = (1.0, 6.0)


def varied(words: Words, count: int, symbols: int, rng: np.random.Generator) -> Words:
    """Splices of two words and of four, and single edits. None is much longer than the longest."""
    if not len(words):
        return words
    once = spliced(words, count // 2, rng)
    twice = spliced(once, count // 4, rng)
    changed = edited(pick(Words.stack([words, once]), count // 4, rng), symbols, rng)
    found = Words.stack([once, twice, changed])
    return found[(found.lengths > 0) & (found.lengths <= words.longest + 4)]


def made_up(oracle: Oracle, longest: int, rng: np.random.Generator) -> Words:
    """Random words, half of which are then edited until they get a class that was drawn for them.

    A model gives nearly all random words one answer, so those alone would not show that it has
    lost the others. Each word climbs on its own, which keeps the words independent.
    """
    longest = int(np.clip(longest, DEFAULT_LENGTH, _LONGEST))
    count = max(_FEWEST, _SYMBOLS // longest)
    plain = uniform_words(oracle.symbols, rng.integers(1, longest + 1, count), rng)
    done, words = [plain[: count // 2]], plain[count // 2 :]
    classes = rng.integers(len(oracle.model.labels), size=len(words))
    wanted = rng.uniform(*_WANTED_LEADS, len(words))
    leads = lead_of(oracle.logits(words), classes)
    for _ in range(_CLIMBING_STEPS):
        climbs = leads < wanted
        done.append(words[~climbs])
        words, classes = words[climbs], classes[climbs]
        wanted, leads = wanted[climbs], leads[climbs]
        if not len(words):
            break
        tried = edited(words, oracle.symbols, rng)
        reached = lead_of(oracle.logits(tried), classes)
        better = (reached >= leads) & (tried.lengths > 0) & (tried.lengths <= longest)
        words = Words.stack([words, tried])[np.arange(len(words)) + better * len(words)]
        leads = np.where(better, reached, leads)
    return Words.stack([*done, words]).distinct()
