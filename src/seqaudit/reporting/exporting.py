"""A document's figures on their own, for notebooks and papers."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from seqaudit.core.errors import InputError
from seqaudit.core.files import write_atomically
from seqaudit.reporting.charts import Chart
from seqaudit.reporting.document import Block, Browser, Document, Figure, Folded, Steps

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def charts_of(document: Document) -> list["Canvas"]:
    return [drawn.canvas() for drawn in _drawn(document) if isinstance(drawn, Chart)]


def save_figures(document: Document, folder: Path, format: str) -> list[Path]:
    if format not in ("pdf", "svg"):
        raise InputError(f"Figures are written as pdf or svg, not as {format!r}.")
    paths = []
    for number, drawn in enumerate(_drawn(document), 1):
        is_chart = isinstance(drawn, Chart)
        paths.append(folder / f"figure-{number}.{format if is_chart else 'svg'}")
        write_atomically(paths[-1], drawn.file(format) if isinstance(drawn, Chart) else drawn)
    return paths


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
