"""The loop that takes a model through a data set, and keeps only counts in memory."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.data.examples import MAX_WORD_LENGTH
from seqaudit.data.sheet import Sheet
from seqaudit.data.streaming import Progress
from seqaudit.instruments.prediction.answers import Answerer, Answers
from seqaudit.instruments.prediction.outcome import Accuracy, Agreement, Confusion, Outcome, Skipped
from seqaudit.instruments.prediction.spool import Spool
from seqaudit.instruments.prediction.tally import (
    PROBABILITY_PREFIX,
    Comparison,
    LabelTally,
    NextEvents,
)
from seqaudit.models.capabilities.doubts import one_answer
from seqaudit.models.capabilities.labels import match_names
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import Text

_MOST_ROWS = 8192
_MOST_CHARACTERS = 2**19
_FIRST_ROWS = 64  # so that a slow model soon shows progress, and has something to keep on Ctrl-C
_MOST_CONFUSIONS = 20
_LONGEST_TEXT = 20 * MAX_WORD_LENGTH


@dataclass(frozen=True)
class Rows:
    """Some rows of one file, with all their columns."""

    source: str
    texts: list[Text]
    labels: list[str] | None
    cells: Mapping[str, list[str]]
    lines: Sequence[int]


class Prediction:
    """Attributes:
    extras: The fields that each prediction has beside the model's answer.
    """

    def __init__(
        self, answerer: Answerer, renamed: Mapping[str, str], events: NextEvents | None, blanks: str
    ) -> None:
        """`blanks` are the characters that mean nothing at either end of a text."""
        self.answerer, self.spool = answerer, Spool()
        self.extras: dict[str, None] = {}
        self.interrupted = False
        self._labels, self._comparison, self._events = LabelTally(renamed), Comparison(), events
        self._blanks, self._batch_rows = blanks, _FIRST_ROWS
        self._answers: Counter[int] = Counter()
        self._rows = self._skipped = self._cut = 0
        self._first_skipped: str | None = None
        self._label_doubts: list[str] = []
        self._notes: dict[str, None] = {}

    def run(self, sheets: Iterator[Progress]) -> None:
        done = 0.0
        try:
            for sheet, reached in sheets:
                first = self._rows
                for rows in self._batches(sheet):
                    self._add(rows, self.answerer.answer(rows.texts))
                    part = (self._rows - first) / len(sheet.lines)
                    report_progress(f"{self._rows:,} rows", done + part * (reached - done))
                done = reached
        except KeyboardInterrupt:
            if not self._rows:
                raise
            self.interrupted = True
        if self._skipped == self._rows:
            raise InputError(f"The model can read none of the rows. {self._first_skipped}")

    def describe(self) -> Description:
        labels = self.answerer.labels
        given = Counter({labels[at]: count for at, count in self._answers.items()})
        accuracy = self._accuracy()
        # Where the data has only that label too, one answer is no sign of a fault.
        is_right = accuracy is not None and accuracy.share == 1
        doubts = [] if is_right else one_answer(given)
        return self.answerer.describe().doubting(*doubts, *self._label_doubts)

    def outcome(self) -> Outcome:
        labels, accuracy = self.answerer.labels, self._accuracy()
        if misaligned := self._labels.misaligned:
            self._note(f"{misaligned:,} rows have other numbers of tags than of symbols.")
        return Outcome(
            stop_reason="interrupted" if self.interrupted else "exhausted",
            labels=labels,
            rows=self._rows,
            skipped=Skipped(rows=self._skipped, first=self._first_skipped),
            cut=self._cut,
            answers={label: self._answers[at] for at, label in enumerate(labels)},
            has_labels=bool(self._labels.named()) or bool(misaligned),
            accuracy=accuracy,
            comparison=Agreement(**asdict(self._comparison)) if self._comparison.rows else None,
            next_events=self._events.score() if self._events else None,
            notes=list(self._notes),
        )

    def _batches(self, sheet: Sheet) -> Iterator[Rows]:
        roles = sheet.roles
        if roles.choices or len(roles.texts) > 2:
            raise InputError("`predict` reads one or two texts in a row. Give --text-column.")
        if sheet.note:
            self._note(sheet.note)
        columns = [[cell.strip(self._blanks) for cell in sheet.cells[name]] for name in roles.texts]
        if columns[0] != sheet.cells[roles.texts[0]]:
            self._note("Blanks at the ends of texts were left out.")
        texts: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        start = 0
        while start < len(texts):
            end, size = start, 0
            while end < min(len(texts), start + self._batch_rows) and size < _MOST_CHARACTERS:
                size, end = size + len(columns[0][end]), end + 1
            if len(columns[0][end - 1]) > _LONGEST_TEXT:
                place = f"{sheet.source}, line {sheet.lines[end - 1]}"
                raise InputError(f"{place} is over the limit of {_LONGEST_TEXT:,} characters.")
            cells = {name: column[start:end] for name, column in sheet.cells.items()}
            labels = cells.get(roles.label or "")
            yield Rows(sheet.source, texts[start:end], labels, cells, sheet.lines[start:end])
            start, self._batch_rows = end, min(2 * self._batch_rows, _MOST_ROWS)

    def _add(self, rows: Rows, answers: Answers) -> None:
        labels, extras = self.answerer.labels, dict[str, list[Any]]()
        if rows.labels is not None:
            extras["expected"] = [cell.strip() for cell in rows.labels]
        if self._events is not None:
            cells = extras.get("expected") or [""] * len(rows.texts)
            extras["surprises"] = self._events.add(answers, labels, cells)
        elif rows.labels is not None:
            self._labels.add(answers, rows.labels)
        has_known = any(name.startswith(PROBABILITY_PREFIX) for name in rows.cells)
        if has_known and not self._comparison.add(answers, rows.cells, labels):
            self._note("The data's p: columns do not name the model's labels (see --classes).")
        for line, refusal in zip(rows.lines, answers.refusals, strict=True):
            if refusal is not None:
                self._skipped += 1
                self._first_skipped = (
                    self._first_skipped or f"{rows.source}, line {line}: {refusal}"
                )
        self._answers.update(answers.chosen.tolist())
        self._cut += answers.cut
        self.extras |= dict.fromkeys(extras)
        self.spool.add(answers, extras)
        self._rows += len(rows.texts)

    def _accuracy(self) -> Accuracy | None:
        """None if the data has no labels, or if they are not the model's."""
        pairs, labels = self._labels.named(), self.answerer.labels
        sizes: Counter[str] = Counter()
        for (label, _), count in pairs.items():
            sizes[label] += count
        if not sizes:
            return None
        classes = sorted(sizes)
        try:
            source, is_complete = self.answerer.describe().source, self.answerer.has_all_labels
            match = match_names(classes, labels, source, is_complete)
        except InputError as error:
            self._note(f"There is no accuracy. {error}")
            return None
        if match.note:
            self._note(match.note)
        self._label_doubts = [match.doubt] if match.doubt else []
        hits: Counter[str] = Counter()
        confusions: list[Confusion] = []
        for (label, answer), count in pairs.most_common():
            if match.fits[classes.index(label), answer]:
                hits[label] += count
            elif len(confusions) < _MOST_CONFUSIONS:
                example = self._labels.examples[label, answer]
                confusions.append(
                    Confusion(expected=label, label=labels[answer], count=count, example=example)
                )
        by_label = {label: Share.counted(hits[label], sizes[label]) for label in classes}
        return Accuracy.tallied(by_label, confusions)

    def _note(self, sentence: str) -> None:
        self._notes[sentence] = None
