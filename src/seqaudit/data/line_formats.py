"""Files with no header whose lines hold a label and a text: SentEval's, fastText's and SST's."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seqaudit.core.errors import InputError
from seqaudit.data.columns import Wanted, are_phrases
from seqaudit.data.sheet import Sheet

_SENTEVAL = re.compile(r"(?P<split>tr|va|te) *\t(?P<label>[^\t]+)\t(?P<text>.+)")
_FASTTEXT = re.compile(r"__label__(?P<label>\S+)\s++(?!__label__)(?P<text>.+)")
_LABEL_FIRST = re.compile(r"(?P<label>-?\d)\s+(?P<text>.+)")
_LABEL_LAST = re.compile(r"(?P<text>\S+) +(?P<label>[01])")


def marked_sheet(text: str, head: Sequence[str], source: str) -> Sheet | None:
    """None unless most lines begin with a split and a label, or with `__label__`."""
    if 2 * len(_matches(_FASTTEXT, head)) > len(head):
        return _sheet(text, _FASTTEXT, "one __label__ and a sentence", source)
    if 2 * len(_matches(_SENTEVAL, head)) > len(head):
        layout = "tr, va or te, a label and a sentence, with tabs between them"
        return _with_one_sentence(_sheet(text, _SENTEVAL, layout, source), len(head))
    return None


def spaced_sheet(text: str, head: Sequence[str], wanted: Wanted, source: str) -> Sheet | None:
    """None unless nearly all lines are a digit, a space and a text, or a word and a 0 or 1."""
    first, last = _matches(_LABEL_FIRST, head), _matches(_LABEL_LAST, head)
    least = max(2, 0.9 * len(head))
    if len(first) >= least and not (wanted.reads_numbers and _could_be_symbols(first, wanted)):
        sheet = _sheet(text, _LABEL_FIRST, "a label, a space and a text", source)
        return replace(
            sheet, note=f"In {source}, the first word of each line is read as its label."
        )
    if len(last) >= least and any(
        len(x["text"]) > 1 and x["text"] not in wanted.symbols for x in last
    ):
        sheet = _sheet(text, _LABEL_LAST, "a word, a space and a label", source)
        return replace(sheet, note=f"In {source}, the last word of each line is read as its label.")
    return None


def _matches(pattern: re.Pattern[str], lines: Sequence[str]) -> list[re.Match[str]]:
    return [match for line in lines if (match := pattern.fullmatch(line.strip()))]


def _could_be_symbols(matches: Sequence[re.Match[str]], wanted: Wanted) -> bool:
    """Whether the first digit is like what follows it, as in `1 0 1` and `1 + 2`."""
    labels = {match["label"] for match in matches}
    rests = [match["text"].split() for match in matches]
    if all(len(rest) == 1 for rest in rests) and any(len(rest[0]) > 3 for rest in rests):
        return False  # Each line is a digit and one word, such as `1 0110`.
    if wanted.takes_literally(labels.union(*rests)):
        return True
    alike = sum("".join(rest).isdecimal() or not labels.isdisjoint(rest) for rest in rests)
    return 2 * alike > len(rests)


def _sheet(text: str, pattern: re.Pattern[str], layout: str, source: str) -> Sheet:
    lines, matches = [], []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := pattern.fullmatch(line):
            lines.append(number)
            matches.append(match)
        elif line:
            raise InputError(
                f"{source}, line {number} is not like the others, which hold {layout}."
            )
    cells = {name: [match[name] for match in matches] for name in pattern.groupindex}
    return replace(Sheet.of_texts(source, lines, cells["text"], cells["label"]), cells=cells)


def _with_one_sentence(sheet: Sheet, looked_at: int) -> Sheet:
    """SentEval allows more fields before the sentence, and people add some after it."""
    if not any("\t" in text for text in sheet.cells["text"]):
        return sheet
    rows = [text.split("\t") for text in sheet.cells["text"]]
    head = rows[:looked_at]
    positions = [-1, *range(max(map(len, head)) - 1)]
    at = next((at for at in positions if are_phrases(["".join(r[at:][:1]) for r in head])), -1)
    which = "the last field" if at == -1 else f"field {at + 3}"
    return replace(
        sheet,
        cells={**sheet.cells, "text": ["".join(row[at:][:1]) for row in rows]},
        note=f"In {sheet.source}, {which} is read as the sentence (see --text-column).",
    )
