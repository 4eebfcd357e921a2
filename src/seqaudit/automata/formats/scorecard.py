"""Scorecards as JSON that a person can read and edit."""

import json
from collections import Counter
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, PlainSerializer, PlainValidator, ValidationError

from seqaudit.automata.formats import naming
from seqaudit.automata.scorecard import Pattern, Scorecard, Slot, Window
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, parse_json, read_text
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.core.words import Label

KIND = "scorecard"
FORMAT = 1
MOST_LINES = 1_000
MOST_SLOTS = 100

_Weight = Annotated[float, Field(ge=-1e9, le=1e9)]
_Count = Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, OMITTED_IF_NONE]


class ScorecardLine(Record):
    """A pattern, or a length, and what each match adds to each label's score."""

    # A misspelt condition must not be taken for an absent one.
    model_config = ConfigDict(extra="forbid", strict=True)

    weights: list[_Weight]
    """One for each label."""
    start: _Count = None
    """A match must begin in the first so many symbols."""
    end: _Count = None
    """A match must end in the last so many symbols."""
    most: _Count = None
    """No more matches than this are counted."""
    longer_than: Annotated[Annotated[int, Field(ge=0, le=10**9)] | None, OMITTED_IF_NONE] = None
    """In place of a pattern: the line counts once if the word has more symbols than this."""
    pattern: Annotated[list[list[str] | Literal["any"]] | None, OMITTED_IF_NONE] = None
    """For each of some places in a row, the symbols that may stand there. Matches may overlap."""


class ScorecardTable(Record):
    """A scorecard. The label with the highest score is its answer, the first if there is a tie."""

    model_config = ConfigDict(extra="forbid", strict=True)

    kind: Literal["scorecard"] = "scorecard"
    labels: list[Label]
    names: Annotated[list[str] | None, OMITTED_IF_NONE] = None
    """The model's name for each label."""
    bias: list[_Weight]
    """Each label's score before any line is counted."""
    reads_first: _Count = None
    """Only the first so many symbols of a word are read."""
    reads_last: _Count = None
    """Only the last so many are read."""
    lines: Annotated[list[ScorecardLine], Field(max_length=MOST_LINES)]
    unknown: Annotated[str | None, OMITTED_IF_NONE] = None
    """The symbol that is read in place of one outside the alphabet."""
    alphabet: list[str]


def is_scorecard(data: Any) -> bool:
    return isinstance(data, dict) and data.get("kind") == KIND


def read_scorecard(path: PathLike) -> Scorecard:
    data = parse_json(read_text(path), path)
    with naming(path):
        return from_dict(data)


def to_json(card: Scorecard) -> str:
    """With each field, and each of the card's lines, on a line of its own."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    fields = {"format": FORMAT, **to_table(card).model_dump()}
    texts = {name: encode(value) for name, value in fields.items()}
    texts["lines"] = "[" + ",".join(f"\n  {encode(line)}" for line in fields["lines"]) + "\n ]"
    return "{\n" + ",\n".join(f' "{name}": {text}' for name, text in texts.items()) + "\n}\n"


def to_table(card: Scorecard) -> ScorecardTable:
    def spelt(slot: Slot) -> list[str] | Literal["any"]:
        return "any" if slot is None else sorted(card.alphabet.decode(tuple(slot)))

    window = card.window
    return ScorecardTable(
        labels=list(card.labels),
        names=list(card.names),
        bias=card.bias.tolist(),
        reads_first=window.size if window and not window.from_end else None,
        reads_last=window.size if window and window.from_end else None,
        lines=[
            ScorecardLine(
                weights=weights,
                start=pattern.start,
                end=pattern.end,
                most=pattern.most,
                longer_than=pattern.longer_than,
                pattern=[spelt(slot) for slot in pattern.slots] or None,
            )
            for pattern, weights in zip(card.patterns, card.weights.tolist(), strict=True)
        ],
        unknown=card.unknown,
        alphabet=list(card.alphabet.symbols),
    )


def from_dict(data: Any) -> Scorecard:
    table = _validated(data)
    alphabet, labels = Alphabet.of(table.alphabet), tuple(table.labels)
    names = table.names or [str(int(x) if isinstance(x, bool) else x) for x in labels]
    if not labels or len(names) != len(labels) or len(table.bias) != len(labels):
        raise InputError("'labels', 'names' and 'bias' must each have one entry for each label.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The scorecard repeats the label {listing(repeated)}.")
    if table.unknown is not None and table.unknown not in alphabet.positions:
        raise InputError(f"'unknown' is {table.unknown!r}, which is not in 'alphabet'.")
    if table.reads_first and table.reads_last:
        raise InputError("Give 'reads_first' or 'reads_last', not both.")
    patterns = []
    for number, line in enumerate(table.lines, 1):
        with naming(f"Line {number} of the scorecard"):
            if len(line.weights) != len(labels):
                raise InputError(f"'weights' must have one for each of the {len(labels)} labels.")
            patterns.append(_pattern(line, alphabet))
    weights = np.reshape([line.weights for line in table.lines], (len(patterns), len(labels)))
    size = table.reads_first or table.reads_last
    return Scorecard(
        alphabet=alphabet,
        labels=labels,
        names=tuple(names),
        bias=np.array(table.bias, float),
        patterns=tuple(patterns),
        weights=weights.astype(float),
        unknown=table.unknown,
        window=Window(size, table.reads_last is not None) if size else None,
    )


def _validated(data: Any) -> ScorecardTable:
    if not is_scorecard(data):
        raise InputError(f'A scorecard must be a JSON object with "kind": "{KIND}".')
    if data.get("format", FORMAT) != FORMAT:
        raise InputError(f"The scorecard has format {data['format']!r}. Upgrade seqaudit.")
    try:
        own = {k: v for k, v in data.items() if k not in ("format", "reading")}
        return ScorecardTable.model_validate(own)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"]
        where = f"{place[0]!r} of the scorecard"
        if place[0] == "lines" and len(place) > 2:
            where = f"{place[2]!r} in line {int(place[1]) + 1} of the scorecard"
        raise InputError(f"{where}: {first['msg']}.") from None


def _pattern(line: ScorecardLine, alphabet: Alphabet) -> Pattern:
    if line.longer_than is not None:
        if line.pattern is not None or line.start or line.end or line.most:
            raise InputError("'longer_than' goes with 'weights' alone.")
        return Pattern(longer_than=line.longer_than)
    if not line.pattern or len(line.pattern) > MOST_SLOTS or not all(line.pattern):
        raise InputError(
            f"Give 'longer_than', or a 'pattern' of 1 to {MOST_SLOTS} places, none of them empty."
        )
    slots = [None if x == "any" else frozenset(alphabet.encode([x]).code(0)) for x in line.pattern]
    return Pattern(tuple(slots), line.start, line.end, line.most)


def _scorecard(given: Any) -> Scorecard:
    return given if isinstance(given, Scorecard) else from_dict(given)


ScorecardField = Annotated[Scorecard, PlainValidator(_scorecard), PlainSerializer(to_table)]
"""As a field of a record: a live object in Python, and its table in JSON."""
