"""What a network is fed beside its tokens, such as a mask. Trials choose among the usual forms."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.batch_check import agree, random_words, token_rows
from seqaudit.models.formats.calling import Runner, first_that_works

Fill = Callable[[Ints], dict[str, Any]]
"""The value of each side input, for ids of [batch, length]."""

STATE_NAME = re.compile(r".*(hidden|state|memory).*|(prev_?|last_?)?(h|c|hc|cell)_?([x0tn]|prev)?")
POSITIONS_NAME = re.compile(r"(^|[._])(pos(ition(al|s)?)?(_?e[mn]\w*)?|w?pe)([._]|$)", re.I)
SEGMENTS_NAME = re.compile(r"type|segment", re.I)

_MOST_WAYS = 64
_HIDDEN = -1  # in place of an id: the position counts as padding, whichever token is fed there
_LEAK = 1e-3  # of a real token's effect; a hidden one that has less counts as having none
_SHUT = -1e4  # which half precision can hold too


class Filling(NamedTuple):
    """One form of an input. `make` takes [batch, length], true at tokens and false at padding."""

    meaning: str
    make: Callable[[Bools], Any]


@dataclass(frozen=True)
class SideInput:
    """Attributes:
    fillings: The likeliest first.
    marks_padding: Whether it should hide padding, which a trial can then confirm.
    is_sure: Whether its name or its use leaves no doubt of the first filling.
    """

    name: str
    fillings: Sequence[Filling]
    marks_padding: bool = False
    is_sure: bool = False


class Call(NamedTuple):
    runner: Runner
    fill: Fill
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()


def _lengths(real: Bools) -> Ints:
    """From the first token to the last, since an unknown symbol may share the padding's row."""
    inside = np.logical_or.accumulate(real, 1) & np.logical_or.accumulate(real[:, ::-1], 1)[:, ::-1]
    return np.count_nonzero(inside, axis=1)


LENGTHS = Filling("each word's length", _lengths)
LAST_PLACES = Filling("the place of each word's last token", lambda real: _lengths(real) - 1)
ZEROS = Filling("zeros", lambda real: np.zeros(real.shape, np.int64))
KEEPING = Filling("a mask that is 1 at tokens and 0 at padding", lambda real: real)
HIDING = Filling("a mask that is 0 at tokens and 1 at padding", np.logical_not)
ADDED = Filling(
    "a mask that is 0 at tokens and far below 0 at padding",
    lambda real: np.where(real, 0, _SHUT).astype(np.float32),
)

MASK_LAYOUTS: tuple[Callable[[Any], Any], ...] = (
    lambda mask: mask,
    lambda mask: mask[:, None, None, :],
    lambda mask: mask[:, None, :],
    lambda mask: mask[:, :, None],
    lambda mask: mask.T,
)


def polarities(name: str) -> list[Filling]:
    """Of a mask, the likelier first."""
    return [HIDING, KEEPING] if "pad" in name.lower() else [KEEPING, HIDING]


def is_usual_mask(name: str) -> bool:
    """The names that torch and Hugging Face use each have one meaning. Others may have either."""
    return name == "attention_mask" or name.endswith("key_padding_mask")


def positions_from(first: int) -> Filling:
    def make(real: Bools) -> Ints:
        return np.tile(first + np.arange(real.shape[1]), (len(real), 1))

    return Filling(f"positions counted from {first}", make)


def changed(filling: Filling, change: Callable[[Any], Any]) -> Filling:
    """The same meaning, in another layout or type."""
    return Filling(filling.meaning, lambda real: change(filling.make(real)))


def filler(inputs: Sequence[SideInput], way: Sequence[Filling], card: ModelCard) -> Fill:
    pad = card.padding_row

    def fill(ids: Ints) -> dict[str, Any]:
        real = (ids != pad) & (ids != _HIDDEN)
        return {each.name: filling.make(real) for each, filling in zip(inputs, way, strict=True)}

    return fill


class _Tried(NamedTuple):
    way: tuple[Filling, ...]
    call: Call
    hides_padding: bool
    outputs: Floats

    @property
    def merit(self) -> tuple[bool, ...]:
        runner, varies = self.call.runner, bool(np.ptp(self.outputs[0], axis=0).any())
        return self.hides_padding, varies, not runner.per_step, runner.batch != 1


def find_call(
    forms: Callable[[Fill], Iterable[Runner]],
    inputs: Sequence[SideInput],
    card: ModelCard,
    source: str,
) -> Call:
    """The first of the forms that works, with the fillings that best hide padding."""
    rows, tried, failures = token_rows(card), list[_Tried](), []
    for way in islice(product(*(each.fillings for each in inputs)), _MOST_WAYS):
        fill = filler(inputs, way, card)
        try:
            runner = first_that_works(forms(fill), rows, source)
        except InputError as failure:
            failures.append(failure)
            continue
        if not inputs:
            return Call(runner, fill)
        hides = any(each.marks_padding for each in inputs) and _hides_padding(runner, rows)
        tried.append(_Tried(way, Call(runner, fill), hides, _sample(runner, rows)))
        if all(tried[-1].merit):
            break
    if not tried:
        raise failures[0]
    call = _explained(max(tried, key=lambda each: each.merit), tried, inputs)
    return call._replace(runner=_refusing_blanks(call.runner, card.padding_row))


def _refusing_blanks(runner: Runner, pad: int | None) -> Runner:
    """A mask that hides everything often gives NaN, which would pass for broken weights."""

    def call(x: Any, ids: Ints) -> Floats:
        outputs = runner.call(x, ids)
        if (ids == pad).all(axis=1).any() and np.isnan(outputs).any():
            raise ValueError("it has no answer for a word that is all padding")
        return outputs

    return replace(runner, call=call)


def _explained(best: _Tried, tried: list[_Tried], inputs: Sequence[SideInput]) -> Call:
    rivals = [x for x in tried if x.merit[:2] == best.merit[:2]]
    rivals = [x for x in rivals if not agree(x.outputs, best.outputs)]
    assumptions, caveats = [], []
    for at, (each, filling) in enumerate(zip(inputs, best.way, strict=True)):
        text = f"The input {each.name!r} is given {filling.meaning}"
        is_likeliest = filling.meaning == each.fillings[0].meaning
        is_contested = any(rival.way[at].meaning != filling.meaning for rival in rivals)
        is_marking = each.marks_padding and filling.make(np.ones((1, 1), bool)) is not None
        if is_marking and best.hides_padding:
            assumptions.append(f"{text}; in trials, padding was then hidden.")
        elif (each.is_sure and is_likeliest) or (is_marking and not is_contested):
            assumptions.append(f"{text}.")
        else:
            caveats.append(f"{text}, which is a guess.")
    return best.call._replace(assumptions=tuple(assumptions), caveats=tuple(caveats))


def _hiding(runner: Runner, hidden: Bools) -> Runner:
    return replace(runner, call=lambda x, ids: runner.call(x, np.where(hidden, _HIDDEN, ids)))


def _sample(runner: Runner, rows: list[int]) -> Floats:
    """Its outputs without padding, and with the end of each word hidden."""
    ids = random_words(runner, rows)
    plain = runner(ids)
    try:
        return np.stack([plain, _hiding(runner, np.arange(ids.shape[1]) > 1)(ids)])
    except Exception:  # it may take no padding at all
        return np.stack([plain, plain])


def _hides_padding(runner: Runner, rows: list[int]) -> bool:
    """Whether hidden tokens at one end have no effect, while the token beside them has."""
    ids = random_words(runner, rows)
    others = np.where(ids == rows[0], rows[-1], rows[0])
    places = np.arange(ids.shape[1])
    count = max(1, len(places) // 3)
    for distance in (places[::-1], places):
        masked = _hiding(runner, distance < count)
        try:
            outputs = masked(ids)
            leak = np.abs(masked(np.where(distance < count, others, ids)) - outputs).max()
            effect = np.abs(masked(np.where(distance == count, others, ids)) - outputs).max()
        except Exception:  # it may take padding on the other side only
            continue
        if leak < _LEAK * effect:
            return True
    return False


def guessed_padding(
    inputs: Sequence[SideInput], card: ModelCard, stated: int | None
) -> tuple[str, ...]:
    """A caveat, if nothing says which id of `--prepare` pads. `stated` is the network's word."""
    names = [each.name for each in inputs if each.marks_padding]
    if (
        not names
        or not card.conventions.prepare
        or not card.conventions.is_open("pad")
        or stated == 0
    ):
        return ()
    return (f"For the input {names[0]!r}, the id 0 is taken to be padding (see --pad).",)
