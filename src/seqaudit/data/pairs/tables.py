"""Pairs in a user's own table: under known names, under any two names, or under none."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.data.pairs.pair import NotPairs, Origin, Pair, Target, tidy, whole_number
from seqaudit.data.pairs.published import Row, blimp_pair, span_after
from seqaudit.data.tables import split_rows


def _names(*adjectives: str) -> tuple[str, ...]:
    forms = ("{}", "sentence_{}", "{}_sentence", "{}_sent", "sent_{}")
    return tuple(form.format(adjective) for adjective in adjectives for form in forms)


_APPROVING = ("good", "grammatical", "acceptable", "correct", "right")
_REJECTING = ("bad", "ungrammatical", "unacceptable", "incorrect", "wrong")
GOOD = (*_names(*_APPROVING), "sen")
BAD = (*_names(*_REJECTING), "wrong_sen")
COUNTS = ("attractors", "distance", "intervening")

_FORMS = ("good_form", "bad_form")
_CONDITIONS = ("condition", "test_case", "uid", "paradigm")
_HEADING = re.compile(r"(sentence|text|column|col|option|version)[ _]?\w", re.IGNORECASE)
_NO_SENTENCE = re.compile(r"[-+\d.,]+|true|false|yes|no", re.IGNORECASE)
_MISSING = ("na", "n/a", "nan")  # as R and pandas write a count that does not apply
_SAMPLE = 50  # lines from which the separator is told


def plain_name(column: str) -> str:
    return re.sub(r"[\s-]+", "_", column.strip().lower())


def table_pairs(rows: Iterable[Row], source: str, columns: Sequence[str] = ()) -> Iterator[Pair]:
    """`columns` names the good and the bad sentences, where their names are not known ones."""
    names: list[str] = []
    shared: dict[tuple[tuple[str, str], ...], Mapping[str, str]] = {}
    for line, row in rows:
        place = f"{source}, line {line}"
        cells = {plain_name(name): value for name, value in row.items() if name}
        if not columns and "uid" in cells and "sentence_good" in cells:
            yield blimp_pair(cells, source, line)
            continue
        names = names or _sentence_columns(cells, place, columns)
        origin: Origin = "marvin-linzen" if "test_case" in cells else "table"
        good, bad = (tidy(cells.pop(name, "")) for name in names)
        prefix, forms = cells.pop("prefix", ""), [cells.pop(name, "").strip() for name in _FORMS]
        target = None
        if good and bad and any(forms):
            sides = zip((good, bad), forms, strict=True)
            target = Target(*(_span(text, prefix, form, place) for text, form in sides))
        facts = _facts(cells, place)
        facts = shared.setdefault(tuple(facts.items()), facts)
        yield Pair(good, bad, source, line, target, facts, origin)


def _span(sentence: str, prefix: str, form: str, place: str) -> tuple[int, int]:
    """With no prefix, the form must begin the sentence or stand in it once."""
    if form and not prefix.strip() and not sentence.startswith(tidy(form)):
        found = list(re.finditer(rf"(?<!\w){re.escape(tidy(form))}(?!\w)", sentence))
        if len(found) == 1:
            return found[0].span()
    return span_after(sentence, prefix, form, place)


def _sentence_columns(cells: Mapping[str, str], place: str, columns: Sequence[str]) -> list[str]:
    choices: list[Sequence[str]] = [[plain_name(column)] for column in columns] or [GOOD, BAD]
    found = [next((name for name in names if name in cells), "") for names in choices]
    if not all(found):
        lacking = choices[found.index("")][0]
        raise (InputError if any(found) else NotPairs)(
            f"{place} has no {lacking!r}, only {listing(cells, 20)}. Name the two columns of "
            "sentences with --columns GOOD,BAD."
        )
    return found


def _facts(cells: Mapping[str, str], place: str) -> Mapping[str, str]:
    facts = {name: tidy(value) for name, value in cells.items() if value.strip()}
    if name := next((name for name in _CONDITIONS if name in facts), None):
        facts["condition"] = facts.pop(name)
        if name == "test_case" and "--" in facts["condition"]:
            facts["condition"], _, facts["subcondition"] = facts["condition"].partition("--")
    for name in facts.keys() & COUNTS:
        if facts[name].lower() in _MISSING:
            del facts[name]
            continue
        # The distance is negative where the verb comes first.
        sign = "-" * (name == "distance" and facts[name].startswith("-"))
        facts[name] = sign + str(whole_number(facts[name].removeprefix(sign), name, place))
    return facts


def two_column_pairs(text: str, source: str, notes: list[str]) -> Iterator[Pair]:
    """A table whose header, if it has one, does not say which column is the good one."""
    lines = text.split("\n")
    sample = [line for line in lines if line.strip(" \t,;|")][:_SAMPLE]
    widths = {mark: [len(_cells(line, mark)) for line in sample] for mark in "\t;|,"}
    separator = next((m for m, own in widths.items() if 2 * own.count(2) >= len(own) > 0), None)
    if separator is None or (
        separator != "\t" and 2 * sum("\t" in x for x in sample) > len(sample)
    ):
        raise NotPairs(
            f"{source} holds no minimal pairs that seqaudit knows. Give a table with the columns "
            "good and bad, name yours with --columns GOOD,BAD, or give just two columns."
        )
    all_quoted = all(re.fullmatch(r'\s*".*"\t".*"\s*', line) for line in sample)
    rows = [
        (line, filled)
        for line, cells in split_rows(lines, 0, separator, source, '"' if all_quoted else "")
        if (filled := _trimmed(cells))
    ]
    first = next((at for at, (_, cells) in enumerate(rows) if len(cells) == 2), 0)
    names, below = rows[first][1], [cells for _, cells in rows[first + 1 :][:_SAMPLE]]
    good = _good_column(names)
    has_header = good is not None or _is_header(names, below)
    rows, good = rows[first + 1 :] if has_header else rows, good or 0
    _refuse_other_tables([cells for _, cells in rows[:_SAMPLE] if len(cells) == 2], good, source)
    named = f" ({names[good]})" if has_header else ""
    notes.append(
        f"The {('first', 'second')[good]} column of {source}{named} is taken as the good one."
    )
    for line, cells in rows:
        if len(cells) != 2:
            raise InputError(
                f"{source}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, not a good "
                f"and a bad sentence. Put a sentence that contains {separator!r} in double quotes, "
                "and a title above a header such as good, bad."
            )
        yield Pair(cells[good], cells[1 - good], source, line)


def _good_column(names: Sequence[str]) -> int | None:
    """Under a header such as "Incorrect form" and "Correct form"."""
    words = [plain_name(name).split("_") for name in names]
    for at in (0, 1) if len(words) == 2 and max(map(len, words)) <= 2 else ():
        if set(words[at]) & set(_APPROVING) and set(words[1 - at]) & set(_REJECTING):
            return at
    return None


def _refuse_other_tables(rows: Sequence[Sequence[str]], good: int, source: str) -> None:
    for at in (0, 1) if rows else ():
        own, others = [row[at] for row in rows], [row[1 - at] for row in rows]
        are_sentences = 2 * sum(" " in cell for cell in others) > len(rows)
        are_few = len(rows) >= 10 and len(set(own)) <= 3 and len(set(others)) > len(rows) / 2
        if (are_few and " " not in "".join(own)) or (
            are_sentences and all(map(_NO_SENTENCE.fullmatch, own))
        ):
            raise NotPairs(
                f"{source}: column {at + 1} holds labels or numbers, such as {own[0][:20]!r}. "
                "Each row of a table of pairs has a good sentence and a bad one."
            )
        if 2 * sum(cell.startswith("*") for cell in own) > len(rows) and at == good:
            raise InputError(
                f"{source}: the good sentences are expected in column {at + 1}, but those have "
                "stars. Add a header with the names good and bad, and take the stars out."
            )


def _cells(line: str, separator: str) -> list[str]:
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    return _trimmed(next(csv.reader([line[:50_000]], delimiter=separator, quoting=quoting)))


def _trimmed(cells: Sequence[str]) -> list[str]:
    kept = list(map(tidy, cells))
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _is_header(cells: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Names are single words above sentences, or such as "Sentence 1"."""
    are_sentences = bool(others) and all(" " in row[0] for row in others)
    return all(_HEADING.fullmatch(cell) or (are_sentences and " " not in cell) for cell in cells)
