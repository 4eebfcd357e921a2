"""A network's hidden states in two dimensions, each with the automaton state of its word."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.instruments.extraction.measurements import StateMap
from seqaudit.models.capabilities.stepper import Stepper, join_states

_MOST_WORDS = 400
_MOST_PADDED_WORDS = 100  # each of their prefixes may have to be read from its start
_LONGEST_WORD = 64
_MOST_POINTS = 1_200
_PATH_POINTS = 300


def map_states(
    stepper: Stepper, automaton: Automaton, words: Words, path: Code, rng: np.random.Generator
) -> StateMap | None:
    """Project about as many prefixes for each automaton state. None if they do not span a plane."""
    most = _MOST_WORDS if stepper.recurrent else _MOST_PADDED_WORDS
    words = words[rng.permutation(len(words))[:most]]
    words = words.before(np.full(len(words), _LONGEST_WORD))
    vectors, states = _visit(stepper, automaton, words)
    distinct = np.unique(vectors @ rng.standard_normal(vectors.shape[1]), return_index=True)[1]
    each = max(4, _MOST_POINTS // len(np.unique(states)))
    groups = (rng.permutation(distinct[states[distinct] == state]) for state in np.unique(states))
    chosen = np.concatenate([group[:each] for group in groups])
    if len(chosen) < 3 or vectors.shape[1] < 2 or not np.isfinite(vectors).all():
        return None
    centre = vectors[chosen].mean(0)
    _, spreads, axes = np.linalg.svd(vectors[chosen] - centre, full_matrices=False)
    walked = _visit(stepper, automaton, Words.of([path]))[0] if path else vectors[:0]
    if len(walked) > _PATH_POINTS:
        walked = walked[np.linspace(0, len(walked) - 1, _PATH_POINTS).astype(int)]
    return StateMap(
        points=((vectors[chosen] - centre) @ axes[:2].T).round(3).tolist(),
        states=states[chosen].tolist(),
        explained=(spreads[:2] ** 2 / (spreads**2).sum()).round(4).tolist(),
        path=np.nan_to_num((walked - centre) @ axes[:2].T).round(3).tolist(),
    )


def _visit(stepper: Stepper, automaton: Automaton, words: Words) -> tuple[Floats, Ints]:
    reached, states = [stepper.start()], [automaton.initial()]
    rows = np.zeros(len(words), np.int64)
    for symbols in words.columns()[1]:
        rows = rows[: len(symbols)]
        reached.append(stepper.step_from(reached[-1], rows, symbols))
        states.append(automaton.step(states[-1][rows], symbols))
        rows = np.arange(len(symbols))
    vectors = stepper.vectors(join_states(reached), Budget())
    return vectors.astype(float), np.concatenate(states)
