"""What the format stage hands on: each kind of thing that a source can hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.tensors import Tensors

if TYPE_CHECKING:
    from seqaudit.models.formats.calling import Runner

Statement = Callable[[ModelCard], ModelCard]
"""Adds to a card, which has its vocabulary by then, what a file says of itself."""


def says_nothing(card: ModelCard) -> ModelCard:
    return card


@dataclass(frozen=True, eq=False)
class StoredTensors:
    """Weights under torch's names, for seqaudit's own layers to run.

    Attributes:
        assumptions, caveats: As in a `Description`.
        absent: As in a `Provenance`.
    """

    tensors: Tensors
    statement: Statement = says_nothing
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    absent: frozenset[str] = frozenset()


class RunningProgram(Protocol):
    """A program for which it is known how to call it.

    Attributes:
        name: What runs it, for a sentence such as "checked against ...".
        is_convolutional: Whether it has convolutions, and no recurrent layer.
        assumptions, caveats: On how it is called.
    """

    name: str
    summary: str
    runner: "Runner"
    is_convolutional: bool
    assumptions: tuple[str, ...]
    caveats: tuple[str, ...]

    def weights(self) -> tuple[Tensors, dict[str, Any]]:
        """A state dict and the conventions that it states, or an InputError that says why not."""


@dataclass(frozen=True, eq=False)
class Program:
    """A network that foreign code runs: a module, or a graph with its runtime.

    Attributes:
        rows: The sizes that its vocabulary may have, the likeliest first. Empty if not known.
        absent: As in a `Provenance`.
    """

    summary: str
    start: Callable[[ModelCard], RunningProgram]
    rows: Sequence[int] = ()
    statement: Statement = says_nothing
    absent: frozenset[str] = frozenset()


@dataclass(frozen=True)
class UserFunction:
    """Anything that is called with a word or a text. So is a module whose symbols are not known."""

    function: Callable[..., Any]


@dataclass(frozen=True)
class WordVectorFile:
    path: Path


@dataclass(frozen=True)
class EncoderFile:
    """One that `train` wrote."""

    path: Path


@dataclass(frozen=True, eq=False)
class Arrays:
    """Vectors that were computed beforehand."""

    arrays: Any


@dataclass(frozen=True)
class BuiltinRule:
    """A built-in language, or `regex:PATTERN`."""

    name: str
