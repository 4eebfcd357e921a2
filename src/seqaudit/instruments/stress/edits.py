"""A change to a span of a text."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

# Not inside an address, a tag or a mention. A possessive ending is not part of its word.
WORD = re.compile(
    r"(?<![\w@#/<.\\'\u2019-])[^\W_]++(?:-[^\W_]++|['\u2019](?!s\b)[^\W_]++)*+(?![./@]?\w)"
)


class Edit(NamedTuple):
    """Attributes:
    kind: Such as `synonyms`, `colors` or `typos`.
    """

    start: int
    end: int
    new: str
    kind: str


def applied(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.new + text[edit.end :]
    return text


def are_apart(edits: Iterable[Edit]) -> bool:
    return all(first.end <= second.start for first, second in pairwise(sorted(edits)))
