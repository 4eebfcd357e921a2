"""Figures on their own, for notebooks and papers."""

from xml.etree import ElementTree

import pytest

from seqaudit.reporting.charts import Chart
from seqaudit.reporting.document import Document, Listing, Section
from seqaudit.reporting.drawing import draw_graph
from seqaudit.reporting.page import render_page

RAW = "a\x1b[2J\x07\u202e"


def paint(canvas):
    left, right = canvas.subplots(1, 2)
    left.bar([RAW, "b"], [1, 2], label=RAW)
    left.legend()
    right.set_yticks([0, 1], [RAW, "$b"])
    right.set_title(RAW)


@pytest.mark.parametrize(
    "draw", [lambda: Chart(paint), lambda: draw_graph({0: {"label": RAW}}, [(0, 0, RAW)], 0)]
)
def test_control_characters_are_spelt_out_in_a_figure(draw):
    texts = [each.strip() for each in ElementTree.fromstring(draw().file("svg")).itertext()]
    assert sum("[2J" in text for text in texts) >= 2
    assert all(text.isprintable() for text in texts)


def test_control_characters_are_spelt_out_in_a_listing():
    page = render_page(Document("", "", "neutral", [Section("", [Listing(f"{RAW}\nnext")])]))
    assert "\x1b" not in page and "\nnext</pre>" in page


def test_a_drawing_with_quotes_and_backslashes_is_also_a_pdf():
    drawing = draw_graph({0: {"label": 'é"\\'}}, [(0, 0, '<a>\\"')], 0)
    assert drawing.file("pdf").startswith(b"%PDF")
