"""Pairs in a user's own table: with columns whose names are known, or are given."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from seqaudit.core.errors import InputError, listing
from seqaudit.data.pairs.blimp import blimp_pair
from seqaudit.data.pairs.pair import NotPairs, Origin, Pair, Target, span_after, tidy, whole_number
from seqaudit.data.pairs.rows import Row


def _names(*adjectives: str) -> tuple[str, ...]:
    forms = ("{}", "sentence_{}", "{}_sentence", "{}_sent", "sent_{}")
    return tuple(form.format(adjective) for adjective in adjectives for form in forms)


APPROVING = ("good", "grammatical", "acceptable", "correct", "right")
REJECTING = ("bad", "ungrammatical", "unacceptable", "incorrect", "wrong")
GOOD = (*_names(*APPROVING), "sen")
BAD = (*_names(*REJECTING), "wrong_sen")
COUNTS = ("attractors", "distance", "intervening")

_FORMS = ("good_form", "bad_form")
_CONDITIONS = ("condition", "test_case", "uid", "paradigm")
_MISSING = ("na", "n/a", "nan")  # as R and pandas write a count that does not apply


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
        sign = "-" if name == "distance" and facts[name].startswith("-") else ""
        facts[name] = sign + str(whole_number(facts[name].removeprefix(sign), name, place))
    return facts
