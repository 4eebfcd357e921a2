"""Automaton files: JSON, Graphviz DOT and AT&T text, FlexFringe's among them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.att import from_att
from seqaudit.automata.formats.dot import from_dot
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text


def read_automaton(path: PathLike) -> Automaton:
    """Read a file in any of the formats, which its content tells apart."""
    text = read_text(path)
    with naming(path):
        if text.lstrip().startswith(("{", "[")):
            return from_dict(parse_json(text, "The file"))
        if re.search(r"\bdigraph\b", text, re.IGNORECASE) and "{" in text:
            return from_dot(text)
        return from_att(text)


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
