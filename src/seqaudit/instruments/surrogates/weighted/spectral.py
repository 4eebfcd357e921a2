"""The automaton of a model that is one, from its Hankel matrix (Ayache and others, 2018).

Descent misses automata whose states turn or change sign, as their long words look like noise.
"""

import numpy as np
from scipy.linalg import qr  # type: ignore[import-untyped]

from seqaudit.automata.sampling import uniform_words
from seqaudit.automata.weighted import WeightedAutomaton
from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.surrogates.lessons import Asker

_MOST_SYMBOLS = 256
_PIECES = (24, 96)
_LONGEST_PIECE = 6
_NOISE = 1e-5  # as a share of the largest singular value
_TIME_SHARE = 0.1


def guess_exactly(
    oracle: Oracle, asker: Asker, domain: Domain, max_states: int, rng: np.random.Generator
) -> WeightedAutomaton | None:
    """A guess, if the logits of short words have a low rank. The caller must test it on others."""
    model, longest = oracle.model, (domain.cap(2 * _LONGEST_PIECE + 1) - 1) // 2
    may_ask = domain.within is None and model.reads_empty_word and longest > 0
    if not may_ask or oracle.symbols > _MOST_SYMBOLS:
        return None
    count = int(np.clip(4 * max_states, *_PIECES))
    drawn = uniform_words(oracle.symbols, rng.integers(1, longest + 1, 4 * count), rng)
    pieces = Words.stack([Words.of([()]), drawn]).distinct()[:count]
    clock, seconds = Budget(), _TIME_SHARE * oracle.budget.left

    def hankel(heads: Words) -> Floats | None:
        """A row for each head, with each label's lead over the first after each piece."""
        rows, columns = np.divmod(np.arange(len(heads) * len(pieces)), len(pieces))
        logits = asker.ask(heads[rows] + pieces[columns], seconds - clock.elapsed).logits
        if len(logits) < len(rows) or logits.shape[1] < 2:
            return None
        return (logits[:, 1:] - logits[:, :1]).astype(float).reshape(len(heads), -1)

    if (whole := hankel(pieces)) is None:
        return None
    values = np.linalg.svd(whole, compute_uv=False)
    states = int((values > _NOISE * values[0]).sum())
    if not 0 < states <= min(max_states, len(pieces) - 1):
        return None
    # Each state is one of the heads, and any other head is a mixture of those.
    chosen = qr(whole.T, mode="r", pivoting=True)[1][:states]
    symbols, rows = np.divmod(np.arange(oracle.symbols * states), states)
    moved = hankel(pieces[chosen[rows]] + Words.rows(symbols[:, None]))
    if moved is None or moved.shape[1] != whole.shape[1]:  # a function may have shown a new label
        return None
    to_states = np.linalg.pinv(whole[chosen])
    return WeightedAutomaton(
        model.alphabet,
        model.label_names,
        start=(whole[0] @ to_states).astype(np.float32),
        matrices=(moved @ to_states).reshape(-1, states, states).astype(np.float32),
        readout=np.pad(whole[chosen, : len(model.labels) - 1], ((0, 0), (1, 0))).astype(np.float32),
    )
