"""A document as one HTML file that needs no network."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from seqaudit.automata.notation import visible, visible_lines
from seqaudit.reporting.document import Document, spans_of


def render_page(document: Document) -> str:
    return _templates().get_template("page.html").render(document=document)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("seqaudit.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        spans=spans_of,
        visible=visible,
        visible_lines=visible_lines,
        kind=lambda block: type(block).__name__,
    )
    return environment
