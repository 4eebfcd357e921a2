"""Vocabularies with one token a line, alone or beside its row."""

import csv
import re
from dataclasses import replace
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.data.sources import suffix_of
from seqaudit.data.tables import TABLE_SUFFIXES, usual_separator
from seqaudit.data.vocabulary import Vocabulary, vocabulary_from

_HEADERS = ("token", "symbol", "word")
_NUMBERED = re.compile(r"\S+[\t ,;]+-?\d[\d.e-]{0,20}|\d+[\t ,;]+\S+")
_TOKEN_THEN_ROW = re.compile(r"(?P<token>.*?.)[\t ,;:] *(?P<row>\d{1,8})")
_ROW_THEN_TOKEN = re.compile(r"(?P<row>\d{1,8})[\t ,;:](?P<token>.+)")
_MOST_LEADING_ROWS = 4


def vocabulary_of_lines(text: str, path: Path) -> Vocabulary:
    is_table = suffix_of(path) in TABLE_SUFFIXES
    if is_table:
        text = _without_spare_columns(text, path)
    # A line of one space is the space symbol.
    lines = [line.strip(" \t") or (line if line == " " else "") for line in text.split("\n")]
    filled = [line for line in lines if line]
    if 2 * sum(bool(_NUMBERED.fullmatch(line)) for line in filled) > len(filled):
        return _numbered([line.rstrip(" \t") for line in text.split("\n") if line.strip()], path)
    if is_table:
        lines = [_only_cell(line) for line in lines]
        first = next((at for at, line in enumerate(lines) if line), 0)
        if lines[first].lower() in _HEADERS:
            lines = lines[first + 1 :]
    while lines and not lines[-1]:
        lines.pop()
    tokens = [line for line in lines if line]
    if len(tokens) == 1 and re.search(r"\S[\t ,;]+\S", tokens[0]):
        raise InputError(f"{path} has all its tokens on one line. Give each a line of its own.")
    # An empty line may be a slip, or may hold a row's place. A table may have a header of its own.
    others = [tuple(line or None for line in lines)] if len(tokens) < len(lines) else []
    if is_table and len(tokens) > 1:
        header, *body = tokens
        if header in body:  # pandas calls a column 0
            return vocabulary_from(body, str(path))
        others.append(tuple(body))
    return replace(vocabulary_from(tokens, str(path)), other_readings=tuple(others))


def _without_spare_columns(text: str, path: Path) -> str:
    """A spreadsheet may add empty columns. With a third that is filled, the rows are in doubt."""
    lines = [line for line in text.split("\n") if line.strip()]
    separator, width, share = usual_separator(lines) if lines else ("", 1, 0.0)
    if width < 3 or share <= 0.5:
        return text
    spare = separator * (width - 2)
    if not all(line.endswith(spare) for line in lines):
        raise InputError(
            f"{path} has {width} columns. Keep only the tokens, and perhaps their rows."
        )
    return "\n".join(line.removesuffix(spare) for line in text.split("\n"))


def _only_cell(line: str) -> str:
    """A spreadsheet quotes some tokens, and may add empty cells."""
    if len(line) > 1 and line[0] == line[-1] == '"':
        return next(csv.reader([line]))[0]
    return line.rstrip(",;") or line


def _numbered(lines: list[str], path: Path) -> Vocabulary:
    """Numbers are rows only if they count up with no gap. Frequencies and scores do not."""
    readings = []
    for pattern in (_TOKEN_THEN_ROW, _ROW_THEN_TOKEN):
        matches = [pattern.fullmatch(line) for line in lines]
        body = matches[1:] if matches[0] is None else matches  # under a header
        found = [match for match in body if match]
        rows = [int(match["row"]) for match in found]
        if len(found) == len(body) and _count_up(rows):
            tokens = [match["token"].strip(" \t") or " " for match in found]
            if suffix_of(path) in TABLE_SUFFIXES:
                tokens = [_only_cell(token) for token in tokens]
            readings.append(list(zip(tokens, rows, strict=True)))
    if len(readings) == 2 and dict(readings[0]) != dict(readings[1]):
        raise InputError(
            f"{path} has two columns of numbers, and either could be the rows. Give a JSON object "
            "from token to row."
        )
    if not readings:
        raise InputError(
            f"{path} has a number beside each token, but they do not count up as rows do. Give the "
            "tokens alone, in embedding order, or a JSON object from token to row."
        )
    if len(dict(readings[0])) < len(readings[0]):
        return vocabulary_from([token for token, _ in readings[0]], str(path))  # names the repeat
    return vocabulary_from(dict(readings[0]), str(path))


def _count_up(rows: list[int]) -> bool:
    first = min(rows, default=_MOST_LEADING_ROWS + 1)
    is_by_frequency = first > 0 and rows == sorted(rows, reverse=True)
    is_whole = sorted(rows) == list(range(first, first + len(rows)))
    return first <= _MOST_LEADING_ROWS and is_whole and not is_by_frequency
