"""A document in the terminal. Text is never read as markup, and control characters are spelt."""

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text as Line

from seqaudit.automata.notation import visible
from seqaudit.reporting.document import (
    Block,
    Bullets,
    Document,
    Inline,
    Listing,
    Span,
    Table,
    Text,
    spans_of,
)

_STYLES = {"code": "cyan", "mark": "bold underline cyan", "strong": "bold", "faint": "dim"}
_WARM, _COLD = (245, 140, 60), (90, 160, 235)
_TONES = {"good": "bold green", "bad": "bold red", "neutral": "bold"}


def print_document(document: Document, console: Console) -> None:
    console.print(_line(document.conclusion, _TONES[document.tone]), soft_wrap=True)
    for section in document.sections:
        shown = [block for block in section.blocks if isinstance(block, _Shown)]
        if not section.in_terminal or not shown:
            continue
        console.print()
        console.print(_line(section.title, "bold"))
        for block in shown:
            if isinstance(block, Listing):  # never wrapped, so that it can be copied
                for text in block.text.split("\n"):
                    console.print(_line("  " + text, "cyan"), soft_wrap=True)
            else:
                for part in _parts(block):
                    console.print(Padding(part, (0, 0, 0, 2), expand=False))


_Shown = Text | Bullets | Listing | Table


def _parts(block: Block) -> list[RenderableType]:
    if isinstance(block, Text):
        return [_line(block.content)]
    if isinstance(block, Bullets):
        return [_line(["- ", *spans_of(item)]) for item in block.items]
    assert isinstance(block, Table)
    grid = Grid(box=None, show_header=bool(block.columns), header_style="dim", pad_edge=False)
    for column in block.columns or [""] * len(block.rows[0] if block.rows else ()):
        grid.add_column(_line(column), overflow="fold")
    for row in block.rows[: block.terminal_rows]:
        grid.add_row(*map(_line, row))
    rest = len(block.rows) - block.terminal_rows
    return [grid, _line(f"and {rest:,} more in the report", "dim")] if rest > 0 else [grid]


def _line(content: Inline, style: str = "") -> Line:
    line = Line(style=style)
    for part in spans_of(content):
        if isinstance(part, str):
            line.append(visible(part))
        else:
            line.append(visible(part.text), _style_of(part))
    return line


def _style_of(span: Span) -> str:
    if span.style != "shade" or abs(span.heat) < 0.1:
        return _STYLES.get(span.style, "")
    deepest = _WARM if span.heat > 0 else _COLD
    red, green, blue = (round(255 - abs(span.heat) * (255 - part)) for part in deepest)
    return f"black on rgb({red},{green},{blue})"
