"""Vocabularies as users give them: in an option, a Python value or a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, existing_file, parse_json, read_text
from seqaudit.data.pickles import StandIn, read_pickle
from seqaudit.data.tokenizer_files import hub_tokenizer, keras_tokenizer
from seqaudit.data.vocabulary import Vocabulary, vocabulary_from
from seqaudit.data.vocabulary_lines import vocabulary_of_lines

_PICKLE_SUFFIXES = (".pkl", ".pickle", ".p")
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_TABLE_NAMES = re.compile(
    r"_?(word_index|vocab(ulary)?|stoi|itos|(char|token|word)s?_?(2|to)_?(id|idx|ix|index))"
)

VocabularySource = PathLike | Sequence[str] | Mapping[str, int]


def open_vocabulary(
    alphabet: Iterable[str] | None,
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
    """Lines of tokens, JSON, or a pickle, of which nothing is run."""
    if _is_pickle(existing_file(path)):
        return _of_structure(read_pickle(path), str(path))
    text = read_text(path)
    if Path(path).suffix.lower() == ".json" or re.match(r'\s*([\[{]\s*"[^\n]*"|"\{\\")', text):
        data = parse_json(text, path)
        if isinstance(data, str) and data.startswith("{"):  # as json.dump(tokenizer.to_json()) does
            data = parse_json(data, path)
        return _of_structure(data, str(path))
    if re.match(r"\s*[\[{] *(\d+: )?'[^\n]*'", text):
        raise InputError(f"{path} is in Python's notation. Write it with json.dump.")
    return vocabulary_of_lines(text, Path(path))


def _is_pickle(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return stream.read(2) in _PICKLE_STARTS or file.suffix.lower() in _PICKLE_SUFFIXES
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error


def _of_structure(data: Any, source: str) -> Vocabulary:
    """A list, a mapping, a tokenizer, or something that holds a table under a usual name."""
    if isinstance(data, StandIn):
        data = data.attributes or data.items
    if isinstance(data, dict) and data.get("class_name") == "Tokenizer":
        data = data.get("config")
    if not isinstance(data, dict):
        return vocabulary_from(list(data) if isinstance(data, tuple) else data, source)
    if "word_index" in data and "filters" in data and not isinstance(data["filters"], int):
        return keras_tokenizer(data, source)
    if isinstance(data.get("model"), dict) and "added_tokens" in data:
        return hub_tokenizer(data, source)
    for name, value in data.items():
        if _TABLE_NAMES.fullmatch(str(name).lower()) and isinstance(value, dict | list):
            return vocabulary_from(value, f"The entry {name!r} of {source}")
    return vocabulary_from(data, source)
