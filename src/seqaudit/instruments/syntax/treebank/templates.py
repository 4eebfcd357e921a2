"""Suites of minimal pairs from templates, in the manner of Marvin and Linzen (2018).

noun = pilot/pilots, child/children
verb = sings/sing, is tall/are tall
across a phrase: the {noun 1} near the {noun 2} {verb 1*}
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from seqaudit.core.errors import InputError, listing
from seqaudit.instruments.syntax.treebank.grammar import OTHER, PLURAL, SINGULAR
from seqaudit.instruments.syntax.treebank.items import Row, interference

MAX_PAIRS = 1_000_000
MAX_SLOTS = 50

_FIXED = {"sg": SINGULAR, "pl": PLURAL}
_NAME = r"[^\W\d][\w-]*"
_LIST = re.compile(rf"({_NAME})\s*=(.*)")
_TEMPLATE = re.compile(r"([^:{}\[\]()]+?)\s*(?:\(([^()]*)\))?\s*:(.*)")
_SLOT = re.compile(rf"\{{\s*({_NAME})(?:\s+(\d{{1,3}}|sg|pl))?\s*(\*?)\s*\}}")
_CONTRAST = re.compile(r"\[([^|]*)\|([^|]*)\]")
_COMPUTED = ("good", "bad", "prefix", "good_form", "bad_form", "condition")

Entry = tuple[str, ...]


class Slot(NamedTuple):
    """Attributes:
    number: `sg`, `pl`, a digit that the agreeing slots share, or empty.
    """

    name: str
    number: str
    flipped: bool


Part = Slot | tuple[str, str]


@dataclass(frozen=True)
class Template:
    condition: str
    parts: Sequence[Part]
    lists: Mapping[str, Sequence[Entry]]
    facts: Row

    @property
    def slots(self) -> list[Slot]:
        return [part for part in self.parts if isinstance(part, Slot)]

    @property
    def ties(self) -> list[str]:
        return list(dict.fromkeys(slot.number for slot in self.slots if slot.number.isdecimal()))

    @property
    def size(self) -> int:
        """Two slots of one list never take the same entry."""
        names = [slot.name for slot in self.slots]
        ways = (math.perm(len(self.lists[name]), names.count(name)) for name in set(names))
        return 2 ** len(self.ties) * math.prod(ways)

    def rows(self, sample: int | None, rng: Random) -> Iterator[Row]:
        size = self.size
        if sample is None or sample >= size:
            return map(self._row, range(size))
        drawn: set[int] = set()
        while len(drawn) < sample:
            drawn.add(rng.randrange(size))
        return map(self._row, sorted(drawn))

    def _row(self, index: int) -> Row:
        numbers = dict(_FIXED)
        for tie in self.ties:
            index, plural = divmod(index, 2)
            numbers[tie] = PLURAL if plural else SINGULAR
        used: dict[str, list[int]] = {}
        texts: list[tuple[str, str]] = []
        for part in self.parts:
            if not isinstance(part, Slot):
                texts.append(part)
                continue
            taken = used.setdefault(part.name, [])
            index, choice = divmod(index, len(self.lists[part.name]) - len(taken))
            for earlier in sorted(taken):
                if earlier <= choice:
                    choice += 1
            taken.append(choice)
            entry, number = self.lists[part.name][choice], numbers.get(part.number, SINGULAR)
            wrong = OTHER[number] if part.flipped else number
            texts.append((_form(entry, number), _form(entry, wrong)))
        good, bad = (" ".join("".join(side).split()) for side in zip(*texts, strict=True))
        row: Row = {"good": good, "bad": bad, "condition": self.condition}
        return row | self._interference(texts, numbers) | self.facts

    def _interference(self, texts: Sequence[tuple[str, str]], numbers: Mapping[str, str]) -> Row:
        """The first slot with a digit is a noun, and so is an `sg` or `pl` slot with no star."""
        slots = {at: part for at, part in enumerate(self.parts) if isinstance(part, Slot)}
        target = next((at for at, slot in slots.items() if slot.flipped), None)
        firsts = {slot.number: at for at, slot in reversed(slots.items())}
        if target is None or (cue := firsts[slots[target].number]) == target:
            return {}
        between = [
            numbers[slot.number]
            for at, slot in slots.items()
            if cue < at < target and slot.number
            if firsts[slot.number] == at or slot.number in _FIXED
        ]
        gap = "".join(good for good, _ in texts[cue + 1 : target])
        return interference(numbers[slots[cue].number], between) | {
            "distance": len(gap.split()) + 1
        }


def _form(entry: Entry, number: str) -> str:
    return entry[-1] if number == PLURAL else entry[0]


def parse_templates(text: str, source: object) -> list[Template]:
    lists: dict[str, list[Entry]] = {}
    pending: list[tuple[str, re.Match[str]]] = []
    for number, line in _statements(text):
        place = f"{source}, line {number}"
        if version := re.fullmatch(r"format\s+(\S+)", line):
            if version[1] != "1":
                raise InputError(f"{place}: this release reads format 1, not {version[1]}.")
        elif listed := _LIST.fullmatch(line):
            if listed[1] in lists:
                raise InputError(f"{place}: the list {listed[1]!r} is given twice.")
            lists[listed[1]] = _entries(listed[2], place)
        elif template := _TEMPLATE.fullmatch(line):
            pending.append((place, template))
        else:
            raise InputError(
                f"{place} is neither a list, as in `noun = dog/dogs, cat/cats`, nor a template, as "
                f"in `simple: the {{noun 1}} {{verb 1*}}`. It is {line[:60]!r}."
            )
    if not pending:
        raise InputError(
            f"{source} holds no template, such as `simple: the {{noun 1}} {{verb 1*}}`."
        )
    return [_template(match, lists, place) for place, match in pending]


def _statements(text: str) -> list[tuple[int, str]]:
    """A line that ends in a comma goes on in the next."""
    found: list[tuple[int, list[str]]] = []
    for number, written in enumerate(text.split("\n"), 1):
        line = re.split(r"\s#(?:\s|$)", written)[0].strip()
        if not line or line.startswith("#"):
            continue
        begins = _LIST.fullmatch(line) or re.search(r"[{\[]", line)
        if found and found[-1][1][-1].endswith(",") and not begins:
            found[-1][1].append(line)
        else:
            found.append((number, [line]))
    return [(number, " ".join(lines)) for number, lines in found]


def _entries(text: str, place: str) -> list[Entry]:
    entries = [tuple(map(str.strip, x.split("/"))) for x in text.split(",") if x.strip()]
    if foreign := re.search(r"""\w;\s*\w|^\s*\[|^\s*(["'])[^,]+\1\s*(,|$)""", text):
        raise InputError(
            f"{place}: {foreign[0].strip()[:60]!r} does not fit. A list has commas between its "
            "entries, and no quotes or brackets around them."
        )
    for entry in entries:
        if len(entry) > 2 or not all(entry) or len(entry) != len(entries[0]):
            raise InputError(
                f"{place}: {'/'.join(entry)[:60]!r} does not fit. All of a list's entries are "
                "`singular/plural`, or all have one form; commas stand between them."
            )
    if not entries:
        raise InputError(f"{place}: the list is empty.")
    return list(dict.fromkeys(entries))


def _template(match: re.Match[str], lists: Mapping[str, Sequence[Entry]], place: str) -> Template:
    parts = [_part(x, lists, place) for x in re.split(r"(\{[^{}]*\}|\[[^\[\]]*\])", match[3])]
    facts: Row = {}
    for fact in filter(str.strip, (match[2] or "").split(",")):
        column, equals, value = map(str.strip, fact.partition("="))
        if not (equals and re.fullmatch(_NAME, column)) or column.lower() in _COMPUTED:
            raise InputError(
                f"{place}: the round brackets hold further columns, as in "
                f"`(relative_clause=overt)`, not {fact.strip()[:40]!r}."
            )
        facts[column.lower()] = value
    template = Template(match[1], parts, lists, facts)
    stars = sum(slot.flipped for slot in template.slots)
    contrasts = any(not isinstance(part, Slot) and part[0] != part[1] for part in parts)
    if stars > 1 or not (stars or contrasts):
        raise InputError(f"{place} needs one starred slot, or contrasts such as `[good|bad]`.")
    if len(template.slots) > MAX_SLOTS:
        raise InputError(f"{place} has {len(template.slots):,} slots; the limit is {MAX_SLOTS}.")
    if not template.size:
        raise InputError(f"{place} uses a list more often than the list has entries.")
    return template


def _part(text: str, lists: Mapping[str, Sequence[Entry]], place: str) -> Part:
    if contrast := _CONTRAST.fullmatch(text):
        text = f"{contrast[1]} {contrast[2]}"
    elif named := _SLOT.fullmatch(text):
        return _slot(Slot(named[1], named[2] or "", bool(named[3])), lists, place)
    if re.search(r"[{}\[\]*]", text):
        raise InputError(
            f"{place}: {text.strip()[:60]!r} is neither a slot, such as `{{verb 1*}}`, nor a "
            "contrast of plain words, such as `[no|the]`."
        )
    return (contrast[1], contrast[2]) if contrast else (text, text)


def _slot(slot: Slot, lists: Mapping[str, Sequence[Entry]], place: str) -> Slot:
    if slot.name not in lists:
        raise InputError(f"{place}: there is no list {slot.name!r}, only {listing(lists, 12)}.")
    entries = lists[slot.name]
    if len(entries[0]) == 2 and not slot.number:
        raise InputError(
            f"{place}: {slot.name!r} has two numbers. Write `{{{slot.name} 1}}`, with the digit of "
            "the slots that it agrees with, or `sg` or `pl`."
        )
    if len(entries[0]) == 1 and slot.number:
        raise InputError(f"{place}: {slot.name!r} has no `singular/plural` entries to choose from.")
    if slot.flipped and (same := [entry[0] for entry in entries if entry[0] == entry[-1]]):
        raise InputError(f"{place}: {listing(same)} has one form only, so it cannot be flipped.")
    return slot
