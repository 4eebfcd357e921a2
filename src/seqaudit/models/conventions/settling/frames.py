"""The ways in which an author may have framed a word: start, end, padding and cutting."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS
from seqaudit.models.conventions.framing import count_ends
from seqaudit.models.conventions.settling.choices import Choice, InputKind, choices

_USUAL_LENGTHS = (70, 75, 80, 96, 100, 120, 128, 140, 150, 160, 200, 250, 256, 300, 400, 500, 512)
_LENGTHS = (*range(3, 65), *_USUAL_LENGTHS)
_MOST_SPARE_TOKENS = 4

PADDING_NUMBERS = ("-1", "0")
"""The tokens with which a network that is fed numbers may have been padded."""


def frames_in_turn(
    card: ModelCard, kind: InputKind, longest: int, typed: set[str]
) -> Iterator[list[Choice]]:
    """Lists of frames, each to be tried only if nothing before it fits, as later ones are long.

    Args:
        longest: The most symbols in a word of the evidence.
        typed: The symbols that the evidence has. Any other could be a start or an end token.
    """
    conventions = card.conventions
    if conventions.prepare:
        yield [{}]
        return
    pads = _padding_tokens(card, kind, typed)
    yield usual_frames(card, longest, pads)
    spare = [token for token in card.symbols.alphabet.symbols if token not in typed]
    if 0 < len(spare) <= _MOST_SPARE_TOKENS:
        ends = {"bos": [None, *spare], "eos": [None, *spare], "pad_to": []}
        frames = _frames(card, ends, longest, pads)
        yield [frame for frame in frames if frame["bos"] in spare or frame["eos"] in spare]
    if conventions.is_open("pad_to"):
        frames = _frames(card, _named_ends(card) | {"pad_to": _LENGTHS}, longest, pads)
        yield sorted((f for f in frames if f["pad_to"]), key=lambda frame: frame["pad_to"])
    if conventions.is_open("truncate_to") and conventions.pad_to is None:
        options = _named_ends(card) | {"truncate_to": [n for n in _LENGTHS if n < longest]}
        frames = choices(conventions, options | {"truncate": ["left", "right"]})
        yield [frame for frame in frames if frame["truncate_to"] and frame["truncate"] != "none"]


def usual_frames(card: ModelCard, longest: int, pads: Iterable[str] = ()) -> list[Choice]:
    """With the start and end tokens that the vocabulary names, and the padding as it stands."""
    unpadded = [None] if card.conventions.basis("pad_to") == "inferred" else []
    return _frames(card, _named_ends(card) | {"pad_to": unpadded}, longest, list(pads))


def with_cuts(card: ModelCard, frame: Choice, longest: int) -> list[Choice]:
    """The frame with each way of cutting, if some word is too long for it."""
    length = frame.get("pad_to")
    if length is None or longest + count_ends(frame["bos"], frame["eos"]) <= length:
        return [frame]
    cuts = choices(card.conventions, {"truncate": ["none", "right", "left"]})
    return [frame | cut for cut in cuts]


def _named_ends(card: ModelCard) -> dict[str, Iterable[Any]]:
    return {role: [None, *card.vocabulary.looking_like(role)] for role in ("bos", "eos")}


def _frames(
    card: ModelCard, options: Mapping[str, Iterable[Any]], longest: int, pads: list[str]
) -> list[Choice]:
    padding: dict[str, Iterable[Any]] = {"pad_side": ["right", "left"]}
    if pads:
        padding["pad"] = pads
    can_pad = card.padding_row is not None
    paddings = [each for each in choices(card.conventions, padding) if can_pad or each.get("pad")]
    frames = []
    for frame in choices(card.conventions, options):
        if frame["pad_to"] is None:
            # Words that turn out not to be padded are not cut to that length either.
            is_idle = card.conventions.pad_to and not card.conventions.truncate_to
            frames.append(frame | {"truncate": "none"} if is_idle else frame)
        else:
            frames += [cut for each in paddings for cut in with_cuts(card, frame | each, longest)]
    return frames


def _padding_tokens(card: ModelCard, kind: InputKind, typed: set[str]) -> list[str]:
    """What may serve as padding, apart from a token that is known as such."""
    vocabulary = card.vocabulary
    if kind == "numbers":
        return [ZEROS, *(token for token in PADDING_NUMBERS if token not in typed)]
    zeros = [ZEROS] if kind == "one-hot" else []
    if vocabulary.padding_row is not None:
        return zeros
    return [*zeros, *(vocabulary.looking_like("pad") or [str(vocabulary.tokens[0])])]
