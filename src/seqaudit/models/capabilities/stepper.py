"""The Stepper capability: reading words from left to right, many at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Ints, Words

States = Any
"""A batch of a stepper's states, one a row. Callers may slice it and assign to slices."""


class Stepper(ABC):
    """Reads words from left to right, so that a prefix is run once however it goes on."""

    recurrent: bool
    """Whether states are the network's own vectors. If so, every prefix's answer comes free."""

    state_bytes: int

    window: int | None = None
    """The most symbols of a word that the model reads, if it is known to cut longer words."""

    breadth: int = 1
    """How many times wider than on a CPU a search must be to keep the device busy."""

    max_length: int | None = None
    """The longest word that matters. A black box that fails beyond it gets logits of zero there."""

    work: int = 0
    """Steps taken by a recurrent stepper; words asked by any other."""

    @property
    def has_vectors(self) -> bool:
        """Whether `vectors` applies. A padded network has them, though it is not `recurrent`."""
        return self.recurrent

    def vectors(self, states: States, budget: Budget) -> Floats:
        """The network's hidden vector in each state."""
        return self.on_host(states)

    def on_host(self, states: States) -> Floats:
        """A recurrent stepper's states as a NumPy array, wherever it keeps them."""
        return states

    def on_device(self, states: Floats) -> States:
        """The reverse of `on_host`."""
        return states

    @abstractmethod
    def start(self) -> States:
        """A batch of one: the state of the empty word."""

    @abstractmethod
    def empty(self, count: int) -> States:
        """Room for `count` states."""

    @abstractmethod
    def take(self, states: States, rows: Ints) -> States: ...

    @abstractmethod
    def step(self, states: States, symbols: Ints) -> States: ...

    def step_from(self, states: States, parents: Ints, symbols: Ints) -> States:
        """Row i is `states[parents[i]]` after `symbols[i]`. Siblings should stand together."""
        return self.step(self.take(states, parents), symbols)

    def advance(self, states: States, origins: Ints, words: Words, budget: Budget) -> States:
        """The state after reading word i from `states[origins[i]]`."""
        order, columns = words.columns()
        current = self.take(states, origins[order])
        for symbols in columns:
            budget.check()
            current[: len(symbols)] = self.step(current[: len(symbols)], symbols)
        return self.take(current, order.argsort())

    def trace(self, state: States, symbols: Ints, budget: Budget) -> States:
        """A batch of one state, followed by the state after each of the symbols in turn."""
        states = [state]
        for symbol in symbols[:, None]:
            budget.check()
            states.append(self.step(states[-1], symbol))
        return join_states(states)

    @abstractmethod
    def successors(self, states: States) -> States:
        """Row `i * len(alphabet) + a` is state i after symbol a."""

    @abstractmethod
    def scores(self, states: States, budget: Budget) -> Floats:
        """Class logits, one row a state."""

    @abstractmethod
    def run(self, states: States, origins: Ints, words: Words, budget: Budget) -> Floats:
        """Class logits after reading word i from `states[origins[i]]`."""

    def run_along(self, states: States, words: Words, budget: Budget) -> Floats:
        """As `run_prefixes`, with word i read from `states[i]`."""
        owners, lengths = words.prefix_owners()
        return self.run(states, owners, words[owners].before(lengths), budget)

    @abstractmethod
    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        """Class logits of every prefix, laid out as `Words.prefix_starts` says."""


def join_states(batches: Sequence[States]) -> States:
    if isinstance(batches[0], np.ndarray):
        return np.concatenate(batches)
    import torch

    return torch.cat(list(batches))
