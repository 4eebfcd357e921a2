"""The formats of automata learning and of biology: traces, FLaRe's folders, and FASTA.

A file of traces begins with its numbers of words and of symbols. In PAutomaC, SPiCe and TAYSIR,
each other line is a length and so many symbols. In Abbadingo's form a label comes before them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.core.files import read_text
from seqaudit.core.words import Word
from seqaudit.data.columns import Wanted
from seqaudit.data.sheet import Sheet
from seqaudit.data.sources import suffix_of

_COUNTS = re.compile(r"\s*([0-9]{1,9})\s+([0-9]{1,9})(\s+[0-9]+)?\s*")
_FASTA_SUFFIXES = (".fasta", ".fa", ".fna", ".faa", ".fas")
_RESIDUES = re.compile(r"[A-Za-z*.-]+")


def length_field(head: Sequence[str]) -> int | None:
    """Which field of a trace is its length: 1 if a label comes first. None for any other file."""
    counts, rows = _COUNTS.fullmatch(head[0]), [line.split() for line in head[1:]]
    if counts is None or (len(rows) < 10 and int(counts[1]) != len(rows)):
        return None
    fitting = {at: sum(_has_its_length(row, at) for row in rows) for at in (0, 1)}
    best = max(fitting, key=fitting.__getitem__)
    return best if 3 * fitting[best] > 2 * len(rows) else None


def _has_its_length(fields: Sequence[str], at: int) -> bool:
    return len(fields) > at and fields[at] == str(len(fields) - at - 1)


def trace_sheet(text: str, at: int, file: Path, wanted: Wanted) -> Sheet:
    """`at` is as `length_field` gives it."""
    numbered = enumerate(map(str.split, text.split("\n")), 1)
    (_, counts), *rows = [(number, fields) for number, fields in numbered if fields]
    for number, fields in rows:
        if not _has_its_length(fields, at):
            layout = "a label, a length" if at else "a length"
            raise InputError(
                f"{file}, line {number} is not like the others, which hold {layout} and so many "
                "symbols."
            )
    if len(rows) != int(counts[0]):
        raise InputError(
            f"{file} announces {int(counts[0]):,} words in its first line, but holds "
            f"{len(rows):,}. If none is missing, correct that number."
        )
    words, note = [tuple(fields[at + 1 :]) for _, fields in rows], None
    if not at and (markers := _markers(words, int(counts[1]), file)):
        if not any(marker in wanted.symbols for marker in markers):
            words = [word[1:-1] for word in words]
        if wanted.alphabet is None:
            note = (
                f"Every word of {file} begins with {markers[0]} and ends with {markers[1]}. These "
                "are read as TAYSIR's start and end symbols, and left out (see --bos and --eos)."
            )
    labels = _abbadingo_labels([fields[0] for _, fields in rows]) if at else None
    sheet = _sheet_of_words(file, [number for number, _ in rows], words, labels, wanted)
    return replace(sheet, note=note)


def _markers(words: Sequence[Word], symbols: int, file: Path) -> tuple[str, str] | None:
    """TAYSIR writes a start and an end symbol around every word, and nowhere else."""
    ends = {(word[0], word[-1]) if len(word) > 1 else None for word in words}
    markers = ends.pop()
    if ends or markers is None or markers[0] == markers[1]:
        return None
    are_highest = set(markers) == {str(symbols - 2), str(symbols - 1)}
    if not (are_highest or suffix_of(file) == ".words"):
        return None
    return markers if all(set(markers).isdisjoint(word[1:-1]) for word in words) else None


def _abbadingo_labels(labels: list[str]) -> list[str] | None:
    """There -1 marks a word whose label is withheld, unless the labels are just 1 and -1."""
    if set(labels) == {"1", "-1"}:
        return labels
    known = ["" if label == "-1" else label for label in labels]
    return known if any(known) else None


def flare_sheet(file: Path, labels_file: Path, wanted: Wanted) -> Sheet:
    """Symbols stand between spaces, and an empty line is the empty word."""
    lines = read_text(file).removesuffix("\n").split("\n")
    labels = read_text(labels_file).split()
    if len(lines) < len(labels) or any(map(str.strip, lines[len(labels) :])) or not labels:
        raise InputError(
            f"{file} has {len(lines):,} lines, but {labels_file} has {len(labels):,} labels. "
            "Each word needs one."
        )
    words = [tuple(line.split()) for line in lines[: len(labels)]]
    return _sheet_of_words(file, range(1, len(words) + 1), words, labels, wanted)


def _sheet_of_words(
    file: Path, lines: Sequence[int], words: list[Word], labels: list[str] | None, wanted: Wanted
) -> Sheet:
    """The texts are as a user would type the words: with spaces only if a symbol needs them."""
    symbols = set(wanted.symbols).union(*words)
    glue = "" if all(len(symbol) == 1 for symbol in symbols) else " "
    sheet = Sheet.of_texts(str(file), lines, list(map(glue.join, words)), labels)
    return replace(sheet, words=dict(enumerate(words)))


def looks_like_fasta(head: Sequence[str], file: Path) -> bool:
    lines = [line.strip() for line in head if not line.startswith(";")]
    if not lines or not lines[0].startswith(">"):
        return False
    sequences = [line for line in lines if not line.startswith(">")]
    are_letters = bool(sequences) and all(map(_RESIDUES.fullmatch, sequences))
    return are_letters or suffix_of(file) in _FASTA_SUFFIXES


def fasta_sheet(text: str, file: Path) -> Sheet:
    """A line that begins with > names the sequence that the lines below it spell."""
    pieces: dict[int, list[str]] = {}
    current: list[str] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(">"):
            current = pieces[number] = []
        elif not line.startswith(";"):
            current += line.split()
    if empty := [number for number, own in pieces.items() if not own]:
        raise InputError(f"{file}, line {empty[0]} names a sequence, but none follows.")
    return Sheet.of_texts(str(file), list(pieces), list(map("".join, pieces.values())))
