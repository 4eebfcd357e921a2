"""Answers kept on disk as they come, and written out from there."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from seqaudit.core.spreadsheets import table_lines
from seqaudit.instruments.prediction.answers import Answers

_DIGITS = 8  # significant ones, which is all that float32 has


class Spool:
    """The file has no name, so nobody else can write the pickles that are read back from it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="seqaudit-")  # noqa: SIM115
        self._ends = [0]

    def add(self, answers: Answers, extras: dict[str, list[Any]]) -> None:
        """`extras` are further fields, each with a value for every row."""
        self._file.seek(self._ends[-1])
        pickle.dump((answers, extras), self._file)
        self._ends.append(self._file.tell())

    def _batches(self, labels: Sequence[str]) -> Iterator[list[dict[str, Any]]]:
        for start in self._ends[:-1]:
            self._file.seek(start)
            answers, extras = pickle.load(self._file)
            rows = _as_rows(answers, labels)
            for name, values in extras.items():
                for row, value in zip(rows, values, strict=True):
                    row[name] = value
            yield rows

    def rows(self, labels: Sequence[str]) -> Iterator[dict[str, Any]]:
        """As `result.json` has them."""
        return chain.from_iterable(self._batches(labels))

    def as_table(self, labels: Sequence[str], per_symbol: bool, extras: list[str]) -> Iterator[str]:
        """In the form that `--logits` takes."""
        answer = ["tags"] if per_symbol else ["label", *(f"p:{label}" for label in labels)]
        yield from table_lines([["word", *answer, *extras]], "\t")
        for rows in self._batches(labels):
            cells = (_cells(row, per_symbol, len(labels), extras) for row in rows)
            yield from table_lines(cells, "\t")

    def __del__(self) -> None:
        self._file.close()


def _as_rows(answers: Answers, labels: Sequence[str]) -> list[dict[str, Any]]:
    # A function that showed more labels later gave them no chance here.
    widened = np.pad(
        answers.probabilities, [(0, 0), (0, len(labels) - answers.probabilities.shape[1])]
    )
    probabilities = _rounded(widened).tolist()
    names = [labels[chosen] for chosen in answers.chosen.tolist()]
    rows: list[dict[str, Any]] = []
    places = zip(answers.starts.tolist(), answers.counts.tolist(), strict=True)
    for at, (text, (start, count)) in enumerate(zip(answers.texts, places, strict=True)):
        row: dict[str, Any] = {"word": text if isinstance(text, str) else list(text)}
        if answers.refusals[at] is not None:
            row |= {"label": None, "probabilities": None, "skipped": answers.refusals[at]}
        elif answers.symbols is None:
            row["label"], row["probabilities"] = names[start], probabilities[start]
        else:
            row["symbols"] = list(answers.symbols[at])
            for field, values in (("label", names), ("probabilities", probabilities)):
                row[field] = [None] * len(row["symbols"])
                row[field][answers.answered(at)] = values[start : start + count]
        rows.append(row)
    return rows


def _rounded(values: np.ndarray) -> np.ndarray:
    # Powers of ten are exact up to 10^22, so a quotient prints as shortly as its digits allow.
    places = _DIGITS - np.ceil(np.log10(np.maximum(values, 1e-300)))
    scale = 10.0 ** np.minimum(places, 300)
    return np.round(values * scale) / scale


def _cells(row: dict[str, Any], per_symbol: bool, classes: int, extras: list[str]) -> list[Any]:
    word = row["word"] if isinstance(row["word"], str) else " ".join(row["word"])
    others = [_spaced(row.get(name)) for name in extras]
    if per_symbol:
        return [word, _spaced(row["label"]), *others]
    return [word, row["label"], *(row["probabilities"] or [None] * classes), *others]


def _spaced(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return " ".join("_" if each is None else str(each) for each in value)
