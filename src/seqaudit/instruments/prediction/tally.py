"""What answers are counted against as they go by: labels, known outputs, and what follows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.data.labels import MAX_CLASSES, label_names
from seqaudit.instruments.prediction.answers import Answers
from seqaudit.instruments.prediction.outcome import EventScore, SurprisingTraces

PROBABILITY_PREFIX = "p:"
MATCHES_WITHIN = 1e-4


@dataclass
class LabelTally:
    """Attributes:
    pairs: How often the data has each label where the model gives each answer.
    examples: The first row of each such pair.
    misaligned: Rows whose tags are not as many as their symbols.
    """

    renamed: Mapping[str, str]
    pairs: Counter[tuple[str, int]] = field(default_factory=Counter)
    examples: dict[tuple[str, int], Any] = field(default_factory=dict)
    misaligned: int = 0

    def add(self, answers: Answers, cells: Sequence[str]) -> None:
        chosen, starts = answers.chosen.tolist(), answers.starts.tolist()
        for row, (cell, count) in enumerate(zip(cells, answers.counts.tolist(), strict=True)):
            labels = [cell] if answers.symbols is None else _tags(cell, len(answers.symbols[row]))
            if labels is None:
                if count and cell.strip():
                    self.misaligned += 1
                continue
            if answers.symbols is not None:
                labels = labels[answers.answered(row)]
            for pair in zip(labels, chosen[starts[row] : starts[row] + count], strict=False):
                if pair not in self.pairs:
                    self.examples[pair] = answers.texts[row]
                self.pairs[pair] += 1
        if len({label for label, _ in self.pairs}) > MAX_CLASSES:
            raise InputError(f"There are over {MAX_CLASSES:,} labels. Is --label-column right?")

    def named(self) -> Counter[tuple[str, int]]:
        """With labels as the user renames them, and without the rows that have none."""
        sizes: Counter[str] = Counter()
        for (cell, _), count in self.pairs.items():
            sizes[cell] += count
        names = label_names(sizes, self.renamed)
        found: Counter[tuple[str, int]] = Counter()
        for (cell, answer), count in list(self.pairs.items()):
            if names[cell]:
                pair = names[cell], answer
                found[pair] += count
                self.examples.setdefault(pair, self.examples[cell, answer])
        return found


def _tags(cell: str, symbols: int) -> list[str] | None:
    """With spaces between them, or one character each."""
    tags = cell.split()
    if len(tags) == 1 and symbols > 1:
        tags = list(tags[0])
    return tags if len(tags) == symbols else None


@dataclass
class Comparison:
    """With the probabilities that the data has, in columns `p:LABEL`."""

    rows: int = 0
    differing: int = 0
    largest: float = 0.0
    worst: Any = None

    def add(self, answers: Answers, cells: Mapping[str, list[str]], labels: Sequence[str]) -> bool:
        """False if the data's columns are not those of the model's labels."""
        given = [name for name in cells if name.startswith(PROBABILITY_PREFIX)]
        wanted = [f"{PROBABILITY_PREFIX}{label}".lower() for label in labels]
        if sorted(given) != sorted(wanted):
            # A model that has no names for its classes can only be compared in their order.
            if len(given) != len(labels) or list(labels) != [str(n) for n in range(len(labels))]:
                return False
            wanted = given
        is_read = answers.counts > 0
        known = np.array([list(map(_number, cells[name])) for name in wanted]).T[is_read]
        # A tagger's last answer is the one to the whole word.
        last = (answers.counts.cumsum() - 1)[is_read]
        errors = np.abs(known - answers.probabilities[last]).max(1, initial=0)
        is_known = ~np.isnan(errors)
        self.rows += int(is_known.sum())
        self.differing += int((errors > MATCHES_WITHIN).sum())
        if is_known.any() and np.nanmax(errors) >= self.largest:
            self.largest = float(np.nanmax(errors))
            self.worst = answers.texts[np.flatnonzero(is_read)[np.nanargmax(errors)]]
        return True


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return float("nan")


@dataclass
class NextEvents:
    """How often the symbol that came next was among the model's `top` likeliest.

    Attributes:
        after: Symbols up to this position are not judged.
        by_label: For each label of the data, its traces and how many of them hold a surprise.
    """

    top: int
    after: int
    events: int = 0
    surprising: int = 0
    symbols: Counter[str] = field(default_factory=Counter)
    by_label: dict[str, list[int]] = field(default_factory=dict)

    def add(self, answers: Answers, labels: Sequence[str], cells: Sequence[str]) -> list[list[int]]:
        """Gives the positions, from 1, of each row's surprises."""
        assert answers.symbols is not None
        columns = {label: at for at, label in enumerate(labels)}
        found = []
        for word, start, count, cell in zip(
            answers.symbols, answers.starts.tolist(), answers.counts.tolist(), cells, strict=True
        ):
            judged = word[self.after : count + 1] if count else ()
            expected = answers.probabilities[start + self.after - 1 :][: len(judged)]
            came = np.array([columns.get(symbol, -1) for symbol in judged], np.int64)
            likelier = (expected > expected[np.arange(len(came)), came][:, None]).sum(1)
            surprises = np.flatnonzero((came < 0) | (likelier >= self.top)) + self.after + 1
            found.append(surprises.tolist())
            self.events += len(judged)
            self.surprising += len(surprises)
            self.symbols.update(symbol for symbol in judged if symbol in columns)
            if judged and (cell in self.by_label or len(self.by_label) < MAX_CLASSES):
                counts = self.by_label.setdefault(cell, [0, 0])
                counts[0] += 1
                if len(surprises):
                    counts[1] += 1
        return found

    def score(self) -> EventScore:
        commonest = sum(count for _, count in self.symbols.most_common(self.top))
        return EventScore(
            top=self.top,
            after=self.after,
            expected=Share.counted(self.events - self.surprising, self.events),
            baseline=commonest / self.events if self.events else None,
            traces=[
                SurprisingTraces(label=label or None, **dict(Share.counted(surprising, traces)))
                for label, (traces, surprising) in sorted(self.by_label.items())
            ],
        )
