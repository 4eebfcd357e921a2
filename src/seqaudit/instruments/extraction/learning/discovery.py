"""Finding words of the labels that random words hardly ever get, when there are no examples."""

import math
from collections.abc import Iterator

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.sampling import reaching
from seqaudit.instruments.extraction.search.drift import DriftSearch
from seqaudit.instruments.extraction.search.edits import GENERATIONS, EditSearch
from seqaudit.instruments.extraction.search.exhaustive import ExhaustiveSearch
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.variation import edited, pick, spliced

_ENOUGH = 300
_KEPT = 600
_FIRM = 0.6  # of the best margin
_JUMPS = 1_500
_FINAL_JUMPS = 60_000
_LONGEST = 24
_DEPTH = 16
_ROUNDS_OF_VARIATION = 5


def discover(lockstep: Lockstep, guesses: Words, rng: np.random.Generator) -> Iterator[Words]:
    """Ever better sets of words on which the model firmly contradicts a constant reference."""
    oracle = lockstep.oracle
    exhaustive, drift = ExhaustiveSearch(lockstep), DriftSearch(lockstep, rng)
    edits = EditSearch(lockstep, rng)
    longest = reaching(lockstep.domain, max(_LONGEST, guesses.longest))
    scale = 1 if oracle.stepper.recurrent else 16
    found = Words.of([])
    for rows in (1_000, 3_000, 9_000, 9_000, 27_000):
        batches = [found, *exhaustive.advance(4 * rows // scale)]
        batches += drift.run(rows // scale, _DEPTH, explore=True)
        if not sum(map(len, batches)):
            # If the domain's words are longer than the beam is deep, only edits can find one.
            generations = GENERATIONS if lockstep.shortest <= _DEPTH else 8 * GENERATIONS
            batches += edits.run(guesses, rows // scale // 8, generations)
        found = Words.stack(batches).distinct()
        # The first words found have small margins. Variations of them have larger ones, and may
        # belong to other parts of the language.
        for generation in range(_ROUNDS_OF_VARIATION if len(found) else 0):
            if generation == 3 and oracle.stepper.recurrent and found.lengths[0] <= 12:
                found = Words.stack([found, _jumps(found[:1], oracle.symbols)])
            found = _with_offspring(found, 1_200 // scale, oracle.symbols, rng)
            found = _firmest(lockstep, found[found.lengths <= longest].distinct(), rng)
        if len(found):
            yield found
        if exhaustive.exhausted or (len(found) >= _ENOUGH and rows > 1_000):
            return


def _jumps(word: Words, symbols: int) -> Words:
    """One word with each short stretch replaced in every way.

    Single edits seldom reach another branch of a language, such as `.net` from `.com`. At the end
    of the word, where all share their beginning, the stretch can be longer.
    """
    length, batches = word.longest, []
    for at in range(length):
        for most in (_JUMPS, _FINAL_JUMPS):
            width = min(int(math.log(most, max(2, symbols))), 4)
            if width and (at + width == length or (most == _JUMPS and at + width < length)):
                middles = Words.rows(np.indices((symbols,) * width).reshape(width, -1).T)
                copies, cuts = word[np.zeros(len(middles), np.int64)], np.full(len(middles), at)
                batches.append(copies.before(cuts) + middles + copies.after(cuts + width))
    return Words.stack(batches)


def _with_offspring(words: Words, count: int, symbols: int, rng: np.random.Generator) -> Words:
    mutants = edited(pick(words, count, rng), symbols, rng)
    return Words.stack([words, mutants, spliced(words, count, rng)])


def _firmest(lockstep: Lockstep, words: Words, rng: np.random.Generator) -> Words:
    """Those with an uncommon label and a margin near the best: a weak one is likely a quirk."""
    judgement = lockstep.judge_words(words)
    margins = np.where(judgement.wrong, judgement.margins, -1)
    tops = np.zeros(judgement.labels.max(initial=0) + 1)
    np.maximum.at(tops, judgement.labels, margins)
    firmness = margins / np.maximum(tops[judgement.labels], 1e-9)
    firm = np.flatnonzero(firmness >= _FIRM)
    best_first = firm[np.argsort(words.lengths[firm] * (1.5 - firmness[firm]), kind="stable")]
    champions = best_first[_first_with_each_piece(words[best_first], lockstep.symbols)]
    others = rng.permutation(np.setdiff1d(firm, champions))
    return words[np.concatenate([champions, others[: max(_KEPT // 4, _KEPT - len(champions))]])]


def _first_with_each_piece(words: Words, symbols: int) -> Ints:
    """Keeps the words varied: left to the margin alone, all would soon stem from one."""
    owners, depths = words.prefix_owners()
    width = 3 if symbols <= 16 else 2 if symbols <= 64 else 1
    pieces = words[owners].after(np.maximum(depths - width + 1, 0))
    pieces = pieces.before(np.minimum(depths + 1, width))
    return np.unique(owners[np.unique(pieces.hashes(), return_index=True)[1]])
