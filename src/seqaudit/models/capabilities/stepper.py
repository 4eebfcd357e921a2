"""The Stepper capability: reading words from left to right, many at a time."""

from abc import ABC, abstractmethod
from typing import Any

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

    def vectors(self, states: States, budget: Budget) -> States:
        """The network's hidden vector in each state, as a tensor on its device."""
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

    @abstractmethod
    def successors(self, states: States) -> States:
        """Row `i * len(alphabet) + a` is state i after symbol a."""

    @abstractmethod
    def scores(self, states: States, budget: Budget) -> Floats:
        """Class logits, one row a state."""

    @abstractmethod
    def run(self, states: States, origins: Ints, words: Words, budget: Budget) -> Floats:
        """Class logits after reading word i from `states[origins[i]]`."""

    @abstractmethod
    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        """Class logits of every prefix, laid out as `Words.prefix_starts` says."""
