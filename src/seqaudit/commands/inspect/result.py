from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.core.records import Record


class Symbols(Record):
    count: int
    first: Sequence[str]


class CommandLine(Record):
    command: str
    line: str
    placeholders: Sequence[str]
    """The words of the line that are for the user to replace."""


class Unavailable(Record):
    command: str
    needs: str


class InspectResult(Result):
    command: str = "inspect"
    kind: str
    """Such as `recurrent classifier`, or `unopened` if its symbols must be named first."""
    model: ModelFacts
    rows: int | None
    """Of its embedding."""
    symbols: Symbols
    lacks_symbols: bool
    vocabulary_file: str | None
    """One that was found beside the model."""
    may_be_language_model: bool
    """Whether it has an output for each symbol."""
    commands: Sequence[CommandLine]
    """Those that apply."""
    unavailable: Sequence[Unavailable]

    def headlines(self) -> Mapping[str, Headline]:
        return {"kind": self.kind}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [each.model_dump() for each in self.commands]
