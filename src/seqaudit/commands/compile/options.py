from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from seqaudit.commands.base import options
from seqaudit.commands.base.options import Flag, PathLike, Question
from seqaudit.commands.common.model_files import MODEL_FILES, WEIGHTS


@dataclass(frozen=True)
class Options(options.Options):
    """Make, with no training, a network that runs an automaton or a counter machine exactly."""

    QUESTION = Question.MAKING
    ORDER = 2
    WRITES = MODEL_FILES
    KEEPS = (WEIGHTS,)

    spec: Annotated[
        object,
        Flag(
            "An automaton file, a built-in name such as `anbn`, or `regex:PATTERN`. In Python, "
            "also a machine as a dict.",
            place="argument",
        ),
    ]
    _: KW_ONLY
    cell: Annotated[
        str,
        Flag(
            "`lstm`, `gru`, `gru-paper`, `rnn` (or `srnn`) or `relu` (or `irnn`). Only `lstm` and "
            "`relu` can hold counters."
        ),
    ] = "lstm"
    alphabet: Annotated[
        Iterable[Any] | None,
        Flag("One-character symbols, if not the machine's own. A regex needs them.", hyphen=True),
    ] = None
    vocab: Annotated[
        PathLike | Sequence[Any] | Mapping[Any, Any] | None,
        Flag("Any symbols: a file with one a line, or JSON. In Python, also a list."),
    ] = None
