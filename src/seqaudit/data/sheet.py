"""What one file, or one object in memory, gives: its cells by column, and their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from seqaudit.core.errors import InputError
from seqaudit.core.words import Word
from seqaudit.data.columns import Roles
from seqaudit.data.conllu import Tree

MAX_ROWS = 5_000_000
SUITE_FORMAT = 1
IN_MEMORY = "The data"


@dataclass(frozen=True)
class Sheet:
    """Attributes:
    source: The file, or `IN_MEMORY`.
    cells: The columns that `Wanted.kept` names, as they were written.
    note: How it was read, if that was a guess.
    is_plain: Whether it is a bare list, whose label could be the name of its file.
    words: By row, the symbols of those texts that came split already.
    trees: One for each row of a treebank.
    split: The one that the user named it as, with `train=FILE`.
    """

    source: str
    roles: Roles
    cells: Mapping[str, list[str]]
    lines: Sequence[int]
    note: str | None = None
    is_plain: bool = False
    words: Mapping[int, Word] = field(default_factory=dict)
    trees: Sequence[Tree] = ()
    split: int | None = None

    @classmethod
    def of_texts(
        cls, source: str, lines: Sequence[int], texts: list[str], labels: list[str] | None = None
    ) -> "Sheet":
        if labels is None:
            return cls(source, Roles(("text",)), {"text": texts}, lines, is_plain=True)
        return cls(source, Roles(("text",), label="label"), {"text": texts, "label": labels}, lines)

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str | None) -> list[str]:
        """Empty cells if it has no such column."""
        return self.cells[name] if name and name in self.cells else [""] * len(self)

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"


def limit_rows(count: int, source: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{source} is over the limit of {MAX_ROWS:,} rows.")
