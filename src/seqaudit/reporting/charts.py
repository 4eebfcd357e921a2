"""Charts, which matplotlib paints only when a page, a file or a figure is wanted."""

import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from seqaudit.automata.notation import visible_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

BLUE, ORANGE, GREEN, GREY = "#2f6db3", "#c2410c", "#1a7f53", "#8a93a3"
COLOURS = (BLUE, ORANGE, GREEN, "#7c3aed", "#b8860b", "#0e7490", "#be185d")

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since many publishers refuse Type 3 fonts
    "text.parse_math": False,  # users' symbols may hold dollar signs
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LAYOUT: Final = "constrained"
_serial = itertools.count()


@dataclass(frozen=True)
class Chart:
    """`paint` is called on an empty figure of this size in inches."""

    paint: Callable[["Canvas"], object]
    width: float = 8
    height: float = 3

    def canvas(self) -> "Canvas":
        from matplotlib.figure import Figure as Canvas

        with _styled():
            canvas = Canvas((self.width, self.height), layout=_LAYOUT)
            self.paint(canvas)
            _make_text_plain(canvas)
        return canvas

    def file(self, format: str) -> bytes:
        """As `svg` or `pdf`, with no date in it."""
        from matplotlib.backend_bases import get_registered_canvas_class

        content = io.BytesIO()
        unset = ["Creator", "Date", "Format", "Type"] if format == "svg" else ["CreationDate"]
        with _styled(), warnings.catch_warnings():
            if format == "svg":  # whose text is drawn by the browser, in its own fonts
                warnings.filterwarnings("ignore", "Glyph .* missing")
            # `savefig` would draw it twice, in case the layout changes the size of the file.
            surface = get_registered_canvas_class(format)(self.canvas())
            getattr(surface, f"print_{format}")(content, metadata=dict.fromkeys(unset))
        return content.getvalue()

    def __str__(self) -> str:
        """As an element of a page."""
        return svg_element(self.file("svg").decode())


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    # Several charts share a page, so each needs ids of its own.
    style = {**_STYLE, "svg.hashsalt": str(next(_serial))}
    with matplotlib.rc_context(style):
        yield


def _make_text_plain(canvas: "Canvas") -> None:
    """No text on a chart is mathtext or holds a control character other than a line break."""
    from matplotlib.text import Text
    from matplotlib.ticker import FuncFormatter, NullFormatter, ScalarFormatter

    for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
        formatter = axis.get_major_formatter()
        if "log" in axis.get_scale():
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
        elif not isinstance(formatter, ScalarFormatter):
            # Labels of ticks are made anew whenever the chart is drawn.
            labels = formatter.format_ticks(list(axis.get_majorticklocs()))
            if not all(map(str.isprintable, labels)):
                axis.set_major_formatter(FuncFormatter(partial(_visible_tick, formatter)))
    for text in canvas.findobj(Text):
        text.set_text(visible_lines(text.get_text()))


def _visible_tick(formatter: Callable[[float, int], str], value: float, place: int) -> str:
    return visible_lines(formatter(value, place))


def svg_element(file: str) -> str:
    """An SVG file without its XML prologue."""
    return file[file.index("<svg") :]
