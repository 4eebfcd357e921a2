"""CLiMP, the Chinese minimal pairs of Xiang et al. (2021): a good sentence, then a bad one."""

import re
from collections.abc import Iterable, Iterator, Sequence

from seqaudit.core.errors import InputError
from seqaudit.data.pairs.pair import Pair, facts_of, judged_pairs, tidy, whole_number
from seqaudit.data.pairs.rows import table_rows
from seqaudit.data.tables import parse_table

HEADER = re.compile(r"(?i)(\W*unnamed: 0)?\W*0\W+1\W+2\W+3\W*")
"""The columns are numbered: the phenomenon, the paradigm, the sentence, and 1 if it is good."""

_COLUMNS = {"0", "1", "2", "3"}
_UNLABELLED = "ba_construction"
_HAN = "\u4e00-\u9fff"
_LAST_CELL = re.compile(rf'(?:[^{_HAN}]*[\t,;|])?"?([^\t,;|"]+)"?[\s,;|]*')


def labelled_pairs(text: str, source: str, name: str) -> Iterator[Pair]:
    table = parse_table(text, _COLUMNS, source)
    if table is None or not set(table.columns) >= _COLUMNS:
        raise InputError(f"{source} looks like CLiMP's, but lacks the columns 0, 1, 2 and 3.")
    sentences, phenomena = [], set()
    for line, row in table_rows(table):
        place = f"{source}, line {line}"
        if (label := whole_number(row["3"], "the label", place)) > 1:
            raise InputError(f"{place}: the label is {label}, but must be 1 (good) or 0 (bad).")
        sentences.append((line, label == 1, tidy(row["2"])))
        phenomena.add(tidy(row["0"]))
    phenomenon = phenomena.pop() if len(phenomena) == 1 else None
    facts = facts_of(condition=name.removesuffix("_1000"), phenomenon=phenomenon)
    return judged_pairs(sentences, source, facts, "table")


def is_unlabelled(name: str, head: Sequence[str]) -> bool:
    """One of the published files has no header and no labels, and its sentences come last."""
    return name == f"{_UNLABELLED}_1000" and all(map(_LAST_CELL.fullmatch, head))


def alternating_pairs(
    lines: Iterable[tuple[int, str]], source: str, notes: list[str]
) -> Iterator[Pair]:
    sentences = []
    for count, (line, text) in enumerate(lines):
        if not (found := _LAST_CELL.fullmatch(text)) or found[1].isascii():
            raise InputError(f"{source}, line {line} does not end in one Chinese sentence.")
        sentences.append((line, count % 2 == 0, tidy(found[1])))
    notes.append(f"{source} has no labels. Its sentences are taken as good and bad by turns.")
    return judged_pairs(sentences, source, facts_of(condition=_UNLABELLED), "table")
