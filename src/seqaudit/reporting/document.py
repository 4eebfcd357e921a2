"""What a view makes of a result: blocks that both the terminal and the browser can show.

All strings are plain text, and the renderers escape them. Only a figure gives markup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from seqaudit.reporting.charts import Chart

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Span:
    """A styled piece of a line. `mark` is code that is highlighted.

    Attributes:
        heat: Of a `shade`: from -1 (blue) through 0 (none) to 1 (orange).
        hint: Of a `shade`: what the pointer shows.
        target: Of a `link`: the `key` of a `Panel`.
    """

    text: str
    style: Literal["code", "mark", "strong", "faint", "shade", "link"] = "code"
    heat: float = 0.0
    hint: str = ""
    target: str = ""


Inline = str | Span | Sequence[str | Span]


@dataclass(frozen=True)
class Text:
    content: Inline


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Inline]


@dataclass(frozen=True)
class Listing:
    """Lines to copy, such as a regex or a command."""

    text: str


@dataclass(frozen=True)
class Table:
    """Attributes:
    columns: The headings. With none, each row's first cell names the row.
    terminal_rows: How many rows the terminal shows.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Inline]]
    terminal_rows: int = 12


@dataclass(frozen=True)
class Figure:
    """`draw` gives a chart or an SVG element, and is called only when one is wanted."""

    draw: Callable[[], Chart | str]
    caption: Inline = ""


@dataclass(frozen=True)
class Folded:
    """Blocks that open on a click. The terminal leaves them out."""

    summary: Inline
    blocks: Sequence["Block"]
    open: bool = False


@dataclass(frozen=True)
class Steps:
    """Panels shown one at a time, with a slider. The terminal leaves them out."""

    panels: Sequence[Sequence["Block"]]


@dataclass(frozen=True)
class Panel:
    """Attributes:
    key: Unique in the page; letters, digits and hyphens.
    """

    key: str
    title: Inline
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Browser:
    """Panels shown one at a time, beside a list to search. The terminal leaves them out."""

    panels: Sequence[Panel]


Block = Text | Bullets | Listing | Table | Figure | Folded | Steps | Browser


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    in_terminal: bool = True


@dataclass(frozen=True)
class Document:
    """Attributes:
    conclusion: The answer in a plain sentence or two, with the strength of the claim.
    """

    title: str
    conclusion: Inline
    tone: Tone
    sections: Sequence[Section]


def shaded(
    words: Sequence[str], values: Sequence[float | None], full: float, separator: str = " "
) -> list[str | Span]:
    """A heat map on a sentence. A value of `full` or `-full` gets the deepest colour."""
    parts: list[str | Span] = []
    for word, value in zip(words, values, strict=True):
        heat = max(-1.0, min(1.0, value / full)) if value and full else 0.0
        parts += [Span(word, "shade", heat, "" if value is None else f"{value:.3g}"), separator]
    return parts[:-1]


def spans_of(content: Inline) -> list[str | Span]:
    return [content] if isinstance(content, str | Span) else list(content)


def plain_text(content: Inline) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in spans_of(content))
