"""The label column of a data set as numbers: classes, or the position of the right candidate."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Ints
from seqaudit.data.columns import gaps_among, plain_label

MAX_CLASSES = 1000
NO_LABEL = -1

LabelMap = str | Mapping[object, str] | None


def parse_label_map(given: LabelMap) -> dict[str, str]:
    if not isinstance(given, str):
        return {str(old).casefold(): str(new) for old, new in (given or {}).items()}
    parts = [[side.strip() for side in part.split("=")] for part in given.split(",")]
    if not all(len(part) == 2 and all(part) for part in parts):
        raise InputError(f"--label-map is {given!r}, but must be like 0=entailment,1=neutral.")
    return {old.casefold(): new for old, new in parts}


def classes_of(
    cells: Sequence[str], renamed: Mapping[str, str], is_suite: bool = False
) -> tuple[Ints, tuple[str, ...]]:
    """Each row's class or `NO_LABEL`, and the names of the classes."""
    counts = Counter(cells)
    names = {cell: plain_label(cell) for cell in counts}
    shown = set(names.values())
    # A map may cover classes that one file lacks, but one that fits none is a slip.
    if renamed and renamed.keys().isdisjoint(name.casefold() for name in shown):
        raise InputError(f"--label-map names none of the labels ({listing(sorted(shown))}).")
    # SNLI marks rows without agreement so. In -1, 0, 1 and in -1, 1 it is a class like any other.
    is_rare = sum(n for cell, n in counts.items() if names[cell] == "-1") < len(cells) / 20
    is_a_gap = not is_suite and "0" in shown and "-2" not in shown and ("2" in shown or is_rare)
    gaps = gaps_among(shown & {"+"} if is_suite else shown)
    gaps |= {"-1"} if is_a_gap and "-1" not in renamed else set()
    spelling: dict[str, str] = {}
    for cell, _ in counts.most_common():
        name = renamed.get(names[cell].casefold(), names[cell])
        names[cell] = spelling.setdefault(name.casefold() if len(name) > 1 else name, name)
    classes = sorted(set(names.values()) - gaps, key=lambda n: n.zfill(20) if n.isdecimal() else n)
    if len(classes) > min(MAX_CLASSES, max(10, len(cells) / (1 if is_suite else 2))):
        raise InputError(
            f"There are {len(classes):,} different labels ({listing(classes, 3)}) in "
            f"{len(cells):,} rows. The limit is {MAX_CLASSES:,}, or half the rows. Is "
            "--label-column right?"
        )
    position = {name: at for at, name in enumerate(classes)}
    number = {cell: position.get(name, NO_LABEL) for cell, name in names.items()}
    return np.fromiter(map(number.__getitem__, cells), np.int64, len(cells)), tuple(classes)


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
