"""Families of words with runs that grow together, such as `a^n b^n` or `x (^n y )^n`."""

from dataclasses import dataclass, field
from itertools import groupby, product

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.instruments.counting.measurements import WordFamily
from seqaudit.instruments.counting.network import Network

_FEW_SYMBOLS = 6  # so few that none need be grouped
_MOST_SYMBOLS = 48
_MOST_CLASSES = 12
_ENUMERATED = 1_500
_LONGEST_SEED = 24
_EXAMPLES = 600
_CODA = 5


@dataclass(frozen=True)
class Shape:
    """The words `glue[0] cycles[0]^n glue[1] cycles[1]^n ... glue[-1]`.

    Attributes:
        edited: The run in which the counter is edited.
        coda: Read after the word, for machines that show only later what they saw at zero.
        stride: By how many cycles that run is lengthened: a period of the network's other state.
        lag: Intercept and slope, in the depth, of the symbols from the edit to its first effect.
    """

    glue: tuple[Code, ...]
    cycles: tuple[Code, ...]
    edited: int
    coda: Code = ()
    stride: int = 1
    lag: tuple[float, float] = field(default=(0, 0), compare=False)

    def word(self, depth: int) -> Code:
        runs = zip(self.cycles, self.glue[1:], strict=True)
        return sum((cycle * depth + glue for cycle, glue in runs), self.glue[0])

    def described(self, alphabet: Alphabet) -> WordFamily:
        return WordFamily(
            glue=[alphabet.decode(part) for part in self.glue],
            cycles=[alphabet.decode(part) for part in self.cycles],
        )

    def run_start(self, depth: int) -> int:
        """Where the edited run begins."""
        glue, cycles = self.glue[: self.edited + 1], self.cycles[: self.edited]
        return sum(map(len, glue)) + depth * sum(map(len, cycles))

    def repeats_before_edit(self, depth: int) -> int:
        """A first run is edited at its end. Later ones are edited halfway, as they may near 0."""
        return max(1, depth // 2) if self.edited else depth

    def split(self, depth: int) -> tuple[Code, Code]:
        """The word before the edit, and all after it. A last run overshoots, to be sure to turn."""
        overshoot = () if self.glue[-1] else self.cycles[-1] * (depth // 2 + self.stride + 1)
        word = self.word(depth) + overshoot + self.coda
        within_run = len(self.cycles[self.edited]) * self.repeats_before_edit(depth)
        cut = self.run_start(depth) + within_run
        return word[:cut], word[cut:]

    @property
    def complexity(self) -> tuple[int, int, int]:
        return sum(map(len, self.glue + self.cycles)), self.stride, self.edited


class ShapeSource:
    """Makes shapes by repeating two or three pieces of a short word."""

    def __init__(self, network: Network, examples: Words, rng: np.random.Generator) -> None:
        self._network, self._rng = network, rng
        examples = examples[rng.permutation(len(examples))[:_EXAMPLES]]
        self._classes = _symbol_classes(network, examples, rng)
        sizes = np.bincount(self._classes[self._classes >= 0])
        # Each class of symbols is drawn equally often, so that many letters do not hide a bracket.
        self._interest = np.where(self._classes >= 0, 1 / sizes[self._classes], 1e-6)
        self._examples = _short_forms(examples)

    @property
    def has_examples(self) -> bool:
        return len(self._examples) > 0

    def draw(self, count: int, *, like_examples: bool) -> list[Shape]:
        seeds = self._examples if like_examples else self._short_words()
        seeds = seeds[seeds.lengths > 1]
        if not len(seeds):
            return []
        weights = self._seed_weights(seeds)
        picked = self._rng.choice(len(seeds), count, p=weights / weights.sum())
        codas = self._rng.choice(len(self._interest), (count, _CODA), p=self._shares).tolist()
        if like_examples:  # a random ending would leave the inputs that the examples stand for
            codas = [coda if number % 2 else [] for number, coda in enumerate(codas)]
        shapes = map(self._pumped, map(seeds.code, picked.tolist()), map(tuple, codas))
        return list(dict.fromkeys(shapes))

    @property
    def _shares(self) -> Floats:
        return self._interest / self._interest.sum()

    def _short_words(self) -> Words:
        classes, firsts = np.unique(self._classes, return_index=True)
        letters = firsts[classes >= 0]
        longest = min(8, max(2, int(np.log(_ENUMERATED / 2) / np.log(max(2, len(letters))))))
        words = (product(letters.tolist(), repeat=length) for length in range(2, longest + 1))
        return Words.of([word for same_length in words for word in same_length])

    def _seed_weights(self, seeds: Words) -> Floats:
        """Equal for each pair of length and label but for a lean to short words and rare labels."""
        labels = self._network.verdicts(seeds)
        groups = np.unique(labels * (_LONGEST_SEED + 1) + seeds.lengths, return_inverse=True)[1]
        weights = 1 / np.bincount(groups)[groups] / seeds.lengths
        rarity = np.where(np.bincount(labels) > 0.7 * len(labels), 0.25, 1.0)
        return weights / np.bincount(labels, weights)[labels] * rarity[labels]

    def _pumped(self, seed: Code, coda: Code) -> Shape:
        rng = self._rng
        runs = min(len(seed), 3 if rng.random() < 0.35 else 2)
        luck = np.log(self._interest[list(seed)]) + rng.gumbel(size=len(seed))
        starts = sorted(np.argsort(-luck)[:runs].tolist())
        limits = [*starts[1:], len(seed)]
        widths = rng.choice([1, 1, 1, 1, 1, 2, 2, 3], runs).tolist()
        ends = [min(at + w, limit) for at, w, limit in zip(starts, widths, limits, strict=True)]
        glue = tuple(
            seed[begin:end] for begin, end in zip([0, *ends], [*starts, None], strict=True)
        )
        cycles = tuple(seed[begin:end] for begin, end in zip(starts, ends, strict=True))
        any_run = int(rng.integers(runs))
        return Shape(glue, cycles, any_run if rng.random() < 0.7 else 0, coda)


def _short_forms(examples: Words) -> Words:
    """The short examples, and the others with each run cut down: `a^40 b^80` gives `abb`."""
    forms = []
    for index in range(len(examples)):
        start = examples.starts[index]
        symbols = examples.symbols[start : start + examples.lengths[index]]
        if len(symbols) <= _LONGEST_SEED:
            forms.append(tuple(symbols.tolist()))
        if 0 < np.count_nonzero(np.diff(symbols)) < _LONGEST_SEED:
            runs = [(symbol, sum(1 for _ in run)) for symbol, run in groupby(symbols.tolist())]
            unit = min((length for _, length in runs if length > 3), default=1)
            cut = [(symbol, n if n <= 3 else min(3, round(n / unit))) for symbol, n in runs]
            forms.append(tuple(symbol for symbol, times in cut for _ in range(times)))
    return Words.of([form for form in dict.fromkeys(forms) if len(form) <= _LONGEST_SEED])


def _symbol_classes(network: Network, examples: Words, rng: np.random.Generator) -> Ints:
    """Equal for symbols that get the same verdicts in some short contexts; -1 if left out."""
    if network.symbols <= _FEW_SYMBOLS:
        return np.arange(network.symbols)
    heads = examples.before(np.full(len(examples), 200))
    frequency = np.bincount(heads.flat(), minlength=network.symbols) + rng.random(network.symbols)
    kept = np.sort(np.argsort(-frequency)[:_MOST_SYMBOLS])
    contexts = [
        ((), ()),
        *(((s,), ()) for s in kept.tolist()),
        *(((), (s,)) for s in kept.tolist()),
    ]
    for word in examples[examples.lengths <= _LONGEST_SEED][:8]:
        cut = int(rng.integers(len(word) + 1))
        contexts.append((word[:cut], word[cut + 1 :]))
    words = Words.of([(*left, s, *right) for s in kept.tolist() for left, right in contexts])
    signatures = network.verdicts(words).reshape(len(kept), -1)
    groups = np.unique(signatures, axis=0, return_inverse=True)[1].ravel()
    classes = np.full(network.symbols, -1)
    classes[kept] = np.minimum(np.bincount(groups).argsort().argsort()[groups], _MOST_CLASSES - 1)
    return classes
