"""Classes of symbols that a model treats alike, found by trying each symbol in some contexts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]
from scipy.cluster.hierarchy import fcluster, to_tree, ward  # type: ignore[import-untyped]
from scipy.sparse.linalg import lsqr  # type: ignore[import-untyped]

from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.instruments.rows import lead_of
from seqaudit.instruments.surrogates.lessons import Answered, Asker

FEW_SYMBOLS = 100
"""Up to this many, each symbol is put into a set or left out by itself."""

_CLASSES = (2, 5, 12)
_CONTEXTS = (2, 60)
_MOST_PROBED = 900_000  # symbols in all probes
_CONTEXT_LENGTH = {True: 16, False: 10}  # by whether the symbols are few
_MOST_GROUPS = 96
_MOST_BINS = 14
_CLIP = 8.0  # logits
_TRUST = 6.0  # in the probes, against the words learned from


@dataclass(frozen=True, eq=False)
class SymbolClasses:
    """Attributes:
    groups: For each symbol, its finest class. A line's sets are put together from these.
    levels: Coarser classes in the same form, for first guesses.
    named: Of a small alphabet, a row for each class of any size and for all that it leaves out.
    """

    groups: Ints
    levels: list[Ints]
    named: Bools

    @property
    def are_few(self) -> bool:
        return len(self.groups) <= FEW_SYMBOLS


def classes_of(
    asker: Asker, learned: Answered, symbols: int, seconds: float, rng: np.random.Generator
) -> SymbolClasses:
    effects = _probed(asker, learned, symbols, seconds, rng)
    if symbols > FEW_SYMBOLS:
        effects = _corrected(effects.sum(1) / max(1, effects.shape[1]), learned)
        finest = min(max(2, _MOST_GROUPS // effects.shape[1]), _MOST_BINS)
        levels = [_binned(effects, bins) for bins in (1, 3)]
        return SymbolClasses(_binned(effects, finest), levels, np.zeros((0, symbols), bool))
    levels, named = [], [np.zeros(symbols, bool)]
    if symbols > 2 and effects.any():
        tree = ward(effects.reshape(symbols, -1))
        levels = [fcluster(tree, count, "maxclust") for count in _CLASSES if count < symbols]
        nodes = to_tree(tree, rd=True)[1][symbols:-1]
        named += [np.isin(np.arange(symbols), node.pre_order()) for node in nodes]
    return SymbolClasses(np.arange(symbols), levels, np.vstack([named, np.logical_not(named)]))


def _probed(
    asker: Asker, learned: Answered, symbols: int, seconds: float, rng: np.random.Generator
) -> Floats:
    """Logits by symbol, context and label, less those of a typical symbol. Zero if not asked."""
    length = _CONTEXT_LENGTH[symbols <= FEW_SYMBOLS]
    count = int(np.clip(_MOST_PROBED // (symbols * length), *_CONTEXTS))
    contexts = _contexts(asker, learned, count, length, seconds / 10, rng)
    width, count = learned.logits.shape[1], len(contexts)
    effects = np.zeros((symbols * count, width), np.float32)
    if not count:
        return effects.reshape(symbols, 0, width)

    # If time is short, every symbol gets its first context, and the commonest go first.
    order = np.argsort(-np.bincount(learned.words.flat(), minlength=symbols), kind="stable")
    turns = np.arange(count).repeat(symbols)
    at = (rng.random(count) * contexts.lengths).astype(np.int64)[turns]
    middles = Words.rows(np.tile(order, count)[:, None])
    probes = contexts[turns].before(at) + middles + contexts[turns].after(at + 1)
    logits = _centred(asker.ask(probes, seconds).logits[:, :width])
    for start in range(0, len(logits), symbols):
        answers = logits[start : start + symbols]
        effects[start : start + len(answers)] = answers - np.median(answers, 0)
    asked = -(-len(logits) // symbols)
    return effects.reshape(count, symbols, width)[:asked, order.argsort()].swapaxes(0, 1)


def _contexts(
    asker: Asker,
    learned: Answered,
    count: int,
    length: int,
    seconds: float,
    rng: np.random.Generator,
) -> Words:
    """Short stretches on which the model wavers, since there one symbol tells the most."""
    words = learned.words[learned.words.lengths > 0][: 5 * count]
    spare = np.maximum(0, words.lengths - length)
    words = words.after((rng.random(len(words)) * (spare + 1)).astype(np.int64))
    answered = asker.ask(words.before(np.full(len(words), length)), seconds)
    margins = lead_of(answered.logits, answered.answers)
    return answered.words[margins.argsort(kind="stable")[:count]]


def _centred(logits: Floats) -> Floats:
    """Without what no answer depends on: a shift of all logits, and how hopeless a label is."""
    clipped = np.maximum(logits - logits.max(1, keepdims=True), -_CLIP)
    return clipped - clipped.mean(1, keepdims=True)


def _corrected(effects: Floats, learned: Answered) -> Floats:
    """The effects, scaled and then moved by a ridge regression to explain the whole words too."""
    words, logits = learned.words, _centred(learned.logits)
    bounds = np.append(0, words.lengths.cumsum())
    shape = len(words), len(effects)
    bags = sparse.csr_array((np.ones(bounds[-1]), words.flat(), bounds), shape)
    # Logits level off where the model is sure, so those words count less.
    trust = 1 / (1 + lead_of(learned.logits, learned.answers).clip(0, _CLIP) / 2)
    bags = sparse.diags_array(trust / trust.mean()) @ bags
    logits = (logits - logits.mean(0)) * (trust / trust.mean())[:, None]
    sums = bags @ effects
    scale = max(0, (sums * logits).sum()) / max((sums**2).sum(), 1e-12)
    misses = (logits - scale * sums).T
    moves = [lsqr(bags, miss, damp=_TRUST, iter_lim=25)[0] for miss in misses]
    return scale * effects + np.column_stack(moves)


def _binned(effects: Floats, bins: int) -> Ints:
    """By the label that a symbol favours, and how strongly. Class 0 has those that do little."""
    strengths = effects.max(1) - np.median(effects, 1)
    full = max(np.quantile(strengths, 0.99), strengths.max() / 4, 1e-9)
    steps = np.minimum((strengths / full * (bins + 1)).astype(np.int64), bins)
    return np.where(steps > 0, effects.argmax(1) * bins + steps, 0)
