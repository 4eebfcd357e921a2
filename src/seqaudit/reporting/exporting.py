"""A document's figures on their own, for notebooks and papers."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from seqaudit.core.errors import InputError
from seqaudit.reporting.charts import Chart
from seqaudit.reporting.document import Block, Browser, Document, Figure, Folded, Steps
from seqaudit.reporting.drawing import Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def charts_of(document: Document) -> list["Canvas"]:
    return [drawn.canvas() for drawn in _drawn(document) if isinstance(drawn, Chart)]


def figure_files(document: Document, format: str) -> dict[str, bytes]:
    """By their names, which follow the order of the report."""
    if format not in ("pdf", "svg"):
        raise InputError(f"Figures are written as pdf or svg, not as {format!r}.")
    numbered = enumerate(_drawn(document), 1)
    return {f"figure-{number}.{format}": _file(drawn, format) for number, drawn in numbered}


def _file(drawn: Chart | str, format: str) -> bytes:
    assert isinstance(drawn, Chart | Drawing), "a figure is a Chart, or comes from `draw_graph`"
    return drawn.file(format)


def _drawn(document: Document) -> Iterator[Chart | str]:
    blocks = (block for section in document.sections for block in section.blocks)
    return (figure.draw() for figure in _figures(blocks))


def _figures(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        match block:
            case Figure():
                yield block
            case Folded():
                yield from _figures(block.blocks)
            case Steps():
                yield from _figures(inner for panel in block.panels for inner in panel)
            case Browser():
                yield from _figures(inner for panel in block.panels for inner in panel.blocks)
