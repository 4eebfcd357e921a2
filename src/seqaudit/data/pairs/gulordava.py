"""The items of Gulordava et al.: their own tables, and the logs of Goldberg's program."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.core.files import read_text
from seqaudit.data.pairs.linzen import companion
from seqaudit.data.pairs.pair import (
    NotPairs,
    Pair,
    facts_of,
    frame_of,
    tidy,
    whole_number,
)
from seqaudit.data.pairs.rows import Row, require_columns

KEY_COLUMN = "len_prefix"
LOG_LINE = re.compile(r"(?:True|False)\t(\d+)\t(\S+)\t\S+\t(\S+)\t\S+\t(b['\"].*['\"])\s*")

_MASK = "***mask***"
_NUMBERS = {"sing": "singular", "plur": "plural"}
_LANGUAGES = ("English", "Hebrew", "Italian", "Russian")
_GOLD_CELLS = 6  # at least; the `.gold` file of Linzen et al.'s items has four


def table_for(file: Path) -> Path | None:
    """For `generated.text`, `.gold` or `.eval`, the `.tab` file that has all that they hold."""
    if not (gold := companion(file, ".gold")):
        return None
    if read_text(gold).lstrip().partition("\n")[0].strip().count("\t") + 1 < _GOLD_CELLS:
        return None
    if not (table := companion(file, ".tab")):
        raise NotPairs(f"{file} belongs with a .tab file of the same name. Give that file.")
    return table


def table_pairs(rows: Iterable[Row], source: str) -> Iterator[Pair]:
    """An item is two rows in either order, with the correct form and the wrong one."""
    waiting, folder = iter(rows), Path(source).parent.name
    for line, row in waiting:
        require_columns(row, ("sent", "form", "class"), source, "Gulordava's")
        place, (_, other) = f"{source}, line {line}", next(waiting, (line, row))
        forms = {each["class"].strip().lower(): tidy(each["form"]) for each in (row, other)}
        words = tidy(row["sent"]).removesuffix("<eos>").split()
        same = other["sent"].split() == row["sent"].split()
        if not (same and forms.get("correct") and forms.get("wrong")):
            raise InputError(
                f"{place} and the next row are not one item: the same sent, each with a form, of "
                "the classes correct and wrong."
            )
        index = whole_number(row[KEY_COLUMN], KEY_COLUMN, place)
        if index >= len(words):
            raise InputError(f"{place}: len_prefix is {index}, but sent has {len(words)} words.")
        cells = {name: value.strip() for name, value in row.items()}
        attractors, distance = (
            str(whole_number(cells[name], name, place)) if cells.get(name) else None
            for name in ("n_attr", "len_context")
        )
        instance = cells.get("constr_id")
        facts = facts_of(
            condition=cells.get("pattern"),
            type="nonce" if cells.get("type") == "generated" else cells.get("type"),
            attractors=attractors,
            distance=distance,
            subject_number=_NUMBERS.get(cells.get("correct_number", "").lower()),
            language=folder if folder in _LANGUAGES else None,
            cluster=instance and f"{cells.get('pattern')} {instance}",
        )
        both = forms["correct"], forms["wrong"]
        yield Pair.around(frame_of(words, index), both, source, line, facts, "gulordava")


def logged_pairs(lines: Iterable[tuple[int, str]], source: str) -> Iterator[Pair]:
    """The items that Goldberg's program scored. Its notes of skipped ones hold no sentence."""
    for line, text in lines:
        if not text.startswith(("True", "False")):
            continue
        try:
            match = LOG_LINE.fullmatch(text)
            before, after = ast.literal_eval(match[4] if match else "").decode().split(_MASK)
        except (ValueError, SyntaxError, AttributeError, MemoryError, RecursionError):
            raise InputError(
                f"{source}, line {line} is not a result with one {_MASK} in its sentence."
            ) from None
        assert match is not None
        facts = facts_of(attractors=match[1])
        yield Pair.around((before, after), (match[2], match[3]), source, line, facts, "gulordava")
