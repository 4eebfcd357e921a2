"""Vocabularies as users give them: in an option, a Python value or a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text
from seqaudit.corpora.columns import TABLE_SUFFIXES
from seqaudit.corpora.records import suffix_of
from seqaudit.corpora.tables import parse_table
from seqaudit.corpora.vocabulary import MAX_ROWS, Vocabulary

_NUMBERED = re.compile(r"\S+[\t ,;]-?\d[\d.e-]{0,20}|\d+[\t ,;]\S+")


VocabularySource = PathLike | Sequence[str] | Mapping[str, int]


def open_vocabulary(
    alphabet: str | Sequence[str] | None,
    vocab: VocabularySource | None,
    symbols: str | Sequence[str] | None = None,
) -> Vocabulary | None:
    """The vocabulary that one of these three options describes, if any is given."""
    if sum(option is not None for option in (alphabet, vocab, symbols)) > 1:
        raise InputError("Give only one of --alphabet, --symbols and --vocab.")
    for option, given in (("--alphabet", alphabet), ("--symbols", symbols)):
        if not isinstance(given, Iterable | None):
            raise InputError(f"{option} takes a string or a list of symbols, not {given!r:.40}.")
    if alphabet is not None:
        return vocabulary_from(list(alphabet), "--alphabet")
    if symbols is not None:
        listed = symbols.split(",") if isinstance(symbols, str) else symbols
        return vocabulary_from([str(symbol).strip() for symbol in listed], "--symbols")
    if vocab is None:
        return None
    if isinstance(vocab, Mapping):
        return vocabulary_from(dict(vocab), "The vocabulary")
    if isinstance(vocab, Sequence) and not isinstance(vocab, str):
        return vocabulary_from(list(vocab), "The vocabulary")
    return read_vocabulary(vocab)


def read_vocabulary(path: PathLike) -> Vocabulary:
    """One token a line, or JSON: a list of tokens, or an object from token to row."""
    text = read_text(path)
    if Path(path).suffix.lower() == ".json" or re.match(r'\s*[\[{]\s*"[^\n]*"', text):
        return vocabulary_from(parse_json(text, path), str(path))
    if re.match(r"\s*[\[{] *(\d+: )?'[^\n]*'", text):
        raise InputError(f"{path} is in Python's notation. Write it with json.dump.")
    # A line of one space is the space symbol. Other blank lines are skipped.
    tokens = [line.strip(" \t") or line for line in text.split("\n")]
    tokens = [token for token in tokens if token.strip(" \t") or token == " "]
    if 2 * sum(bool(_NUMBERED.fullmatch(token)) for token in tokens) > len(tokens):
        raise InputError(
            f"{path} has a number beside each token, which could be a row or a count. Give the "
            "tokens alone, in embedding order, or a JSON object from token to row."
        )
    if suffix_of(Path(path)) in TABLE_SUFFIXES and tokens:
        table = parse_table(text, ["token", "symbol", "word"], path)
        if table and table.columns == (tokens[0].strip('"').lower(),):
            tokens = table.cells(table.columns[0])
    if len(tokens) == 1 and re.search(r"\S[\t ,;]+\S", tokens[0]):
        raise InputError(f"{path} has all its tokens on one line. Give each a line of its own.")
    return vocabulary_from(tokens, str(path))


def vocabulary_from(data: Any, source: str) -> Vocabulary:
    """From a list of tokens, or a mapping between tokens and rows in either direction."""
    if isinstance(data, dict) and data and all(type(value) is str for value in data.values()):
        rows = [int(row) for row in map(str, data) if row.isdecimal() and len(row) < 9]
        if len(rows) == len(data) == len(set(data.values())):
            data = dict(zip(data.values(), rows, strict=True))
    if isinstance(data, list):
        tokens = [str(token) if type(token) is int else token for token in data]
    elif isinstance(data, dict) and all(type(row) is int for row in data.values()):
        by_row = {row: str(token) for token, row in data.items()}
        if len(by_row) < len(data) or not all(0 <= row < MAX_ROWS for row in by_row):
            raise InputError(f"{source}: each token needs its own row, from 0 to {MAX_ROWS:,}.")
        tokens = [by_row.get(row) for row in range(max(by_row, default=-1) + 1)]
    else:
        raise InputError(f"{source} must be a list of tokens, or an object from token to row.")
    if not all(token is None or isinstance(token, str) for token in tokens):
        raise InputError(f"{source}: every token must be a string.")
    if tokens[:1] == [""]:  # Keras's name for padding
        tokens[0] = None
    vocabulary = Vocabulary(tuple(tokens))
    try:
        _ = vocabulary.alphabet
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return vocabulary
