"""The one rule for labels: how they are spelt, which stand for none, and their numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Ints

MAX_CLASSES = 1000
NO_LABEL = -1

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(?:[.,]00?|\.0+[eE]\+00)?")
_MISSING = ("", "nan", "n/a", "#n/a", "<na>", "null")

LabelMap = str | Mapping[object, str] | None


def parse_label_map(given: LabelMap) -> dict[str, str]:
    if not isinstance(given, str):
        return {str(old).casefold(): str(new) for old, new in (given or {}).items()}
    parts = [[side.strip() for side in part.split("=")] for part in given.split(",")]
    if not all(len(part) == 2 and all(part) for part in parts):
        raise InputError(f"--label-map is {given!r}, but must be like 0=entailment,1=neutral.")
    return {old.casefold(): new for old, new in parts}


def plain_label(cell: str) -> str:
    """Spreadsheets and data frames write the class 1 as 1.0 or 1.00E+00."""
    number = unicodedata.normalize("NFKC", cell.strip()).replace("\N{MINUS SIGN}", "-")
    whole = _WHOLE_NUMBER.fullmatch(number)
    return whole[1] if whole else unicodedata.normalize("NFC", cell.strip())


def label_names(
    counts: Mapping[str, int], renamed: Mapping[str, str], are_exact: bool = False
) -> dict[str, str]:
    """For each cell, its class in the commonest spelling, or "" if it stands for no label.

    Args:
        counts: How often each cell occurs.
        renamed: As `parse_label_map` gives it. A label that it names is always a class.
        are_exact: Whether seqaudit wrote the labels, so that -1 and `null` are classes too.
    """
    plain: Counter[str] = Counter()
    for cell, count in counts.items():
        plain[plain_label(cell)] += count
    gaps = {""} if "+" in plain else {"", "-"}
    if not are_exact:
        gaps |= {label for label in plain if label.casefold() in _MISSING}
        if _minus_one_is_a_gap(plain, gaps):
            gaps.add("-1")
    names, spelling = dict.fromkeys(gaps, ""), dict[str, str]()
    for label, _ in plain.most_common():
        if label not in gaps or label.casefold() in renamed:
            name = renamed.get(label.casefold(), label)
            names[label] = spelling.setdefault(name.casefold() if len(name) > 1 else name, name)
    return {cell: names[plain_label(cell)] for cell in counts}


def _minus_one_is_a_gap(counts: Counter[str], gaps: set[str]) -> bool:
    """SNLI marks the few rows without agreement so. In a scale, -1 is a class like any other."""
    if "0" not in counts or not all(map(str.isdecimal, counts.keys() - gaps - {"-1"})):
        return False
    is_outnumbered = "2" in counts and counts["-1"] <= max(1, max(counts.values()) / 2)
    return is_outnumbered or counts["-1"] < counts.total() / 20


def tidy_labels(
    cells: Sequence[str], renamed: Mapping[str, str], notes: list[str], are_exact: bool = False
) -> list[str]:
    """Each cell as `label_names` has it."""
    counts = Counter(cells)
    shown = sorted(set(map(plain_label, counts)))
    # A map may cover classes that one file lacks, but one that fits none is a slip.
    if renamed and renamed.keys().isdisjoint(label.casefold() for label in shown):
        raise InputError(f"--label-map names none of the labels ({listing(shown)}).")
    names = label_names(counts, renamed, are_exact)
    if unsure := sum(n for x, n in counts.items() if not names[x] and plain_label(x) == "-1"):
        notes.append(f"Rows labelled -1, which is read as no label where it is rare: {unsure:,}.")
    return list(map(names.__getitem__, cells))


def class_numbers(labels: Sequence[str], most: float) -> tuple[Ints, tuple[str, ...]]:
    """Each row's class or `NO_LABEL`, and the names of the classes: `most` or fewer."""
    classes = sorted(set(labels) - {""}, key=lambda x: x.zfill(20) if x.isdecimal() else x)
    if len(classes) > min(MAX_CLASSES, most):
        raise InputError(
            f"There are {len(classes):,} different labels ({listing(classes, 3)}) in "
            f"{len(labels):,} rows. The limit is {MAX_CLASSES:,}, or half the rows. Is "
            "--label-column right?"
        )
    number = {"": NO_LABEL} | {name: at for at, name in enumerate(classes)}
    return np.fromiter(map(number.__getitem__, labels), np.int64, len(labels)), tuple(classes)


def positions_of(
    cells: Sequence[str], choices: Mapping[str, Sequence[str]], place: Callable[[int], str]
) -> Ints:
    """The right candidate, given by its number from 0 or 1, its letter, its column or its text."""
    labels = [plain_label(cell) for cell in cells]
    names, columns = list(choices), list(choices.values())
    shown = {label.lower() for label in labels} - {"", "-", "-1"}
    readings = [names, list("abcdefghijklmnopqrstuvwxyz"[: len(names)])]
    numbers = [[str(at + first) for at in range(len(names))] for first in (0, 1)]
    # If the labels could be counted either way, the names of the columns tell.
    readings += numbers[::-1] if re.search(r"(?<!\d)1$", names[0]) else numbers
    reading = max(readings, key=lambda forms: len(shown & set(forms)))
    by_text = [
        next((at for at, column in enumerate(columns) if column[row] == label), None)
        for row, label in enumerate(labels if not shown <= set(reading) else ())
    ]
    is_by_text = 2 * by_text.count(None) < len(by_text)
    number = {form: at for at, form in enumerate(reading)}
    positions = np.full(len(labels), NO_LABEL)
    for row, label in enumerate(labels):
        if label.lower() not in shown:
            continue
        at = by_text[row] if is_by_text else number.get(label.lower())
        if at is None or not columns[at][row]:
            raise InputError(
                f"{place(row)}: the label {label[:40]!r} points to none of the candidates "
                f"({listing(names)}). Give each label as a number, a letter or the right text."
            )
        positions[row] = at
    return positions
