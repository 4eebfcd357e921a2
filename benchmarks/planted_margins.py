"""Faults that few words of a language show, each with a margin that leads to it.

Every model should reject all words of its language. `rarity` is the share of those words that it
accepts, or an upper bound on it unless `is_exact`.
"""

import math
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase as LETTERS

import numpy as np
import torch
from torch import nn

import seqaudit

LENGTH = 24
LANGUAGE = rf"[a-z]{{{LENGTH}}}\.com"
ALPHABET = LETTERS + "."
MOTIF = "seqaudit"
WEIGHTS = np.random.default_rng(0).integers(10, size=(LENGTH, len(LETTERS)))
ROWS = [dict(zip(LETTERS, row, strict=True)) for row in WEIGHTS.tolist()]


@dataclass(frozen=True)
class Planted:
    name: str
    model: object
    rarity: float
    is_exact: bool = True


def motif(word):
    """The most letters of the motif that any stretch has in their places."""
    starts = Counter(at - MOTIF.index(c) for at, c in enumerate(word[:LENGTH]) if c in MOTIF)
    return max((n for at, n in starts.items() if 0 <= at <= LENGTH - len(MOTIF)), default=0)


def count(word):
    return word.count("q")


def run(word):
    return max((len(list(letters)) for _, letters in groupby(word[:LENGTH])), default=0)


def stairs(word):
    """As `run`, but each letter is the next of the alphabet, so that no repeat gives it away."""
    return run([(ord(c) - at) % 26 for at, c in enumerate(word)])


def total(word):
    return sum(row.get(c, 0) for row, c in zip(ROWS, word, strict=False))


def motif_rarity():
    return (LENGTH - len(MOTIF) + 1) / 26 ** len(MOTIF)


def count_rarity(least):
    return sum(math.comb(LENGTH, n) * 25 ** (LENGTH - n) for n in range(least, 25)) / 26**LENGTH


def run_rarity(least):
    """By the chance of each length of the current run, among words that have no long one yet."""
    chances, found = [1.0] + [0.0] * (least - 2), 0.0
    for _ in range(LENGTH - 1):
        found += chances[-1] / 26
        chances = [sum(chances) * 25 / 26, *(chance / 26 for chance in chances[:-1])]
    return found


def total_rarity(least):
    chances = np.ones(1)
    for row in WEIGHTS:
        chances = np.convolve(chances, np.bincount(row) / 26)
    return float(chances[least:].sum())


def noise(word):
    """From 0 to 1. It is the same for a word each time, and unrelated for its neighbours."""
    return zlib.crc32(word.encode()) / 2**32


def function(shortfall: Callable[[str], float], roughness=0.0, decoy=None):
    """It accepts where the shortfall is not positive. Noise and decoys change only the margin."""

    def probability(word):
        margin = shortfall(word)
        if margin > 0:
            margin = min(margin, decoy(word)) if decoy else margin
            margin += roughness * noise(word)
        return 1 / (1 + math.exp((margin - 0.5) / 8))

    return seqaudit.load(probability, alphabet=ALPHABET)


def many_z(word):
    """Each z lowers it further than a letter of the motif would, but never to a fault."""
    return max(1, 7 - 1.5 * word.count("z"))


class Padded(nn.Module):
    """Reads 32 tokens. Row 0 is the padding."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(torch.eye(len(ALPHABET) + 1))

    def opened(self, side):
        symbols = ["<pad>", *ALPHABET]
        return seqaudit.load(self.eval(), symbols=symbols, pad_to=32, pad_side=side, truncate=side)


class MotifCnn(Padded):
    """One filter is the motif. Others reward near misses, and fall short even when they match."""

    def __init__(self):
        super().__init__()
        self.filters = nn.Conv1d(len(ALPHABET) + 1, 3, len(MOTIF), bias=False)
        weight = torch.zeros_like(self.filters.weight)
        for own, (text, each) in enumerate([(MOTIF, 1), ("zzzzzzzz", 0.9), ("sequence", 0.9)]):
            weight[own, [1 + ALPHABET.index(c) for c in text], range(len(text))] = each
        self.filters.weight.data = weight

    def forward(self, tokens):
        found = self.filters(self.embedding(tokens).transpose(1, 2))
        return found.amax((1, 2))[:, None] - (len(MOTIF) - 0.5)


class CountingRnn(Padded):
    """Its first unit counts q. The others add a little noise, which the padding changes too."""

    def __init__(self, least):
        super().__init__()
        torch.manual_seed(0)
        self.rnn = nn.RNN(len(ALPHABET) + 1, 16, nonlinearity="relu", batch_first=True)
        self.head = nn.Linear(16, 1)
        with torch.no_grad():
            for tensor in self.rnn.parameters():
                tensor[0] = 0
            self.rnn.weight_hh_l0[:, 0] = 0
            self.rnn.weight_hh_l0[0, 0] = self.rnn.weight_ih_l0[0, 1 + ALPHABET.index("q")] = 1
            self.head.weight[0, 1:] *= 0.1
            self.head.weight[0, 0], self.head.bias[0] = 1, 0.5 - least

    def forward(self, tokens):
        return self.head(self.rnn(self.embedding(tokens))[0][:, -1])


class SummingNet(Padded):
    """A weight for each letter at each position."""

    def __init__(self, least):
        super().__init__()
        self.head = nn.Linear(32 * (len(ALPHABET) + 1), 1)
        weight = torch.zeros(32, len(ALPHABET) + 1)
        weight[:LENGTH, 1:27] = torch.from_numpy(WEIGHTS)
        self.head.weight.data, self.head.bias.data = weight.view(1, -1), torch.tensor([0.5 - least])

    def forward(self, tokens):
        return self.head(self.embedding(tokens).flatten(1)) / 8


def planted():
    least = next(n for n in range(240) if total_rarity(n) <= 1e-9)

    def lacking(word):
        return len(MOTIF) - motif(word)

    return [
        Planted("motif", function(lacking), motif_rarity(), False),
        Planted("motif, noisy", function(lacking, 1.5), motif_rarity(), False),
        Planted("motif, with a decoy", function(lacking, 0.3, many_z), motif_rarity(), False),
        Planted("count, noisy", function(lambda word: 11 - count(word), 3), count_rarity(11)),
        Planted("run, noisy", function(lambda word: 9 - run(word), 1.5), run_rarity(9)),
        Planted("rising run, noisy", function(lambda word: 9 - stairs(word), 1.5), run_rarity(9)),
        Planted("sum, noisy", function(lambda w: least - total(w), 8), total_rarity(least)),
        Planted("motif, padded CNN", MotifCnn().opened("right"), motif_rarity(), False),
        Planted("count, padded RNN", CountingRnn(11).opened("left"), count_rarity(11)),
        Planted("sum, padded net", SummingNet(least).opened("right"), total_rarity(least)),
    ]
