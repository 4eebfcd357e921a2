"""Saved tokenizers, of Keras and of Hugging Face: a vocabulary, and what is done to a text."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.files import parse_json
from seqaudit.data.vocabulary import Vocabulary, vocabulary_from


def keras_tokenizer(settings: dict[str, Any], source: str) -> Vocabulary:
    """From the attributes of a `Tokenizer`, or the `config` that its `to_json` writes."""
    index, most = settings["word_index"], settings.get("num_words")
    separators = [settings["filters"] or "", settings.get("split", " ")]
    if settings.get("analyzer") is not None:
        raise InputError(f"{source} splits texts with a function of its own. Give --prepare.")
    if not all(isinstance(each, str) for each in separators) or not isinstance(most, int | None):
        raise InputError(f"{source} is not laid out as a Keras tokenizer is.")
    vocabulary = vocabulary_from(parse_json(index, source) if type(index) is str else index, source)
    conventions = {
        "case": "lower" if settings.get("lower", True) else "keep",
        "split": f"regex:[^{re.escape(''.join(dict.fromkeys(''.join(separators))))}]+",
        "unknown": settings.get("oov_token") or "drop",
    }
    if settings.get("char_level"):
        conventions["split"] = "characters"
    # Only the first `num_words` rows are used, whatever the size of the embedding.
    return replace(vocabulary, tokens=vocabulary.tokens[: most or None], conventions=conventions)


def hub_tokenizer(settings: dict[str, Any], source: str) -> Vocabulary:
    """From a `tokenizer.json`. Its steps are kept whole, for its own library to take."""
    steps = json.dumps(settings | {"padding": None, "truncation": None}, ensure_ascii=False)
    try:
        tokenizer = loaded_tokenizer(steps)
    except ValueError as error:
        raise InputError(f"{source} is not {error}.") from None
    vocabulary = vocabulary_from(tokenizer.get_vocab(), source)
    conventions: dict[str, Any] = {"case": "keep", "split": "tokenizer", "tokenizer": steps}
    model = settings["model"]
    unknown = model.get("unk_token")
    if isinstance(model.get("unk_id"), int):
        unknown = tokenizer.id_to_token(model["unk_id"])
    if unknown in vocabulary.row_of:
        conventions["unknown"] = unknown
    before, after = _added_tokens(tokenizer, vocabulary, source)
    # With no tokens of the tokenizer's own, the author's code may still add some.
    if before or after:
        conventions |= {"bos": next(iter(before), None), "eos": next(iter(after), None)}
    try:
        conventions |= _lengths(settings, len(before) + len(after))
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{source} has padding or truncation of an unknown form.") from None
    return replace(vocabulary, conventions=conventions)


@lru_cache(4)
def loaded_tokenizer(steps: str) -> Any:
    """Raises ValueError, with what it should have been, if the library does not take it."""
    library = import_extra("tokenizers", "hf", "A Hugging Face tokenizer")
    try:
        return library.Tokenizer.from_str(steps)
    except Exception as error:  # the library raises no narrower kind
        raise ValueError(f"a Hugging Face tokenizer ({error})") from None


def _added_tokens(tokenizer: Any, vocabulary: Vocabulary, source: str) -> tuple[list[str], ...]:
    """Those that it puts before a text, and after it."""
    sample = tokenizer.encode(vocabulary.alphabet.symbols[-1])
    own = [at for at, sequence in enumerate(sample.sequence_ids) if sequence is not None]
    before, after = (sample.tokens[: own[0]], sample.tokens[own[-1] + 1 :]) if own else ([], [])
    if len(before) > 1 or len(after) > 1:
        raise InputError(f"{source} puts several tokens at one end of a text. Give --prepare.")
    return before, after


def _lengths(settings: dict[str, Any], added: int) -> dict[str, Any]:
    conventions: dict[str, Any] = {}
    if padding := settings.get("padding"):
        conventions["pad"] = padding["pad_token"]
        if isinstance(padding["strategy"], dict):  # the other is to the longest of a batch
            conventions["pad_to"] = padding["strategy"]["Fixed"]
            conventions["pad_side"] = padding["direction"].lower()
    if truncation := settings.get("truncation"):
        conventions["truncate_to"] = truncation["max_length"] - added
        conventions["truncate"] = truncation.get("direction", "right").lower()
    return conventions
