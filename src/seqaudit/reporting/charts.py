"""Charts, which matplotlib paints only when a page, a file or a figure is wanted."""

import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

BLUE, ORANGE, GREEN, GREY = "#2f6db3", "#c2410c", "#1a7f53", "#8a93a3"

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # users' symbols may hold dollar signs
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_serial = itertools.count()


@dataclass(frozen=True)
class Chart:
    """`paint` is called on an empty figure of this size in inches."""

    paint: Callable[["Canvas"], object]
    width: float = 8
    height: float = 3

    def canvas(self) -> "Canvas":
        from matplotlib.figure import Figure as Canvas
        from matplotlib.ticker import FuncFormatter, NullFormatter

        with _styled():
            canvas = Canvas((self.width, self.height), layout="constrained")
            self.paint(canvas)
        for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
            if "log" in axis.get_scale():  # whose default labels are mathtext
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axis.set_minor_formatter(NullFormatter())
        return canvas

    def file(self, format: str) -> bytes:
        """As `svg` or `pdf`, with no date in it."""
        content = io.BytesIO()
        unset = ["Creator", "Date", "Format", "Type"] if format == "svg" else ["CreationDate"]
        with _styled():
            self.canvas().savefig(content, format=format, metadata=dict.fromkeys(unset))
        return content.getvalue()

    def __str__(self) -> str:
        """As an element of a page."""
        return svg_element(self.file("svg").decode())


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    # Several charts share a page, so each needs ids of its own.
    style = {**_STYLE, "svg.hashsalt": str(next(_serial))}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield


def svg_element(file: str) -> str:
    """An SVG file without its XML prologue."""
    return file[file.index("<svg") :]
