"""The sentences of Marvin and Linzen, as CLAMS writes them: a verdict before each."""

import re
from collections.abc import Iterable, Iterator

from seqaudit.core.errors import InputError
from seqaudit.data.pairs.pair import (
    Pair,
    facts_of,
    judged_pairs,
    tidy,
)

LINE = re.compile(r'\s*"?(true|false)"?\s*[\t,;|]\s*([^\t]*?)[\s,;|]*', re.IGNORECASE)


def line_pairs(lines: Iterable[tuple[int, str]], source: str, name: str) -> Iterator[Pair]:
    """`True` and a sentence, then one or more lines of `False` and a partner of it."""
    sentences = (_judged(line, text, source) for line, text in lines)
    return judged_pairs(sentences, source, facts_of(condition=name), "marvin-linzen")


def _judged(line: int, text: str, source: str) -> tuple[int, bool, str]:
    if not (match := LINE.fullmatch(text)):
        raise InputError(f"{source}, line {line} is not True or False, a tab and a sentence.")
    sentence = tidy(match[2])
    if re.fullmatch(r'"(?:[^"]|"")*+"', sentence):
        sentence = sentence[1:-1].replace('""', '"')
    return line, match[1].lower() == "true", sentence
