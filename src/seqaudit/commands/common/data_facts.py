"""What a result says of the data that its command read."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqaudit.core.records import Record
from seqaudit.data.task_data import TaskData


class DataLayout(Record):
    """The columns of a data set, and whether it has splits."""

    texts: Sequence[str]
    """The column of the sentences, the two of a pair, or those of a question's context."""
    choices: Sequence[str]
    """The columns of a question's candidate answers."""
    is_split: bool


class DataFacts(DataLayout):
    """The data, as it was read."""

    rows: int
    labels: Mapping[str, int]
    """How many rows have each class, or each candidate as the right one."""
    parts: Mapping[str, int]
    """How many rows are in each split, or in each file if there are no splits."""
    skipped: Mapping[str, int]
    """How many rows were left out, by reason."""
    notes: Sequence[str]

    @classmethod
    def of(cls, data: TaskData) -> "DataFacts":
        sizes = np.bincount(data.part, minlength=len(data.parts)).tolist()
        labels = {}
        if data.labels is not None:
            counts = np.bincount(data.labels, minlength=len(data.classes)).tolist()
            labels = dict(zip(data.classes, counts, strict=True))
        return cls(
            texts=list(data.texts),
            choices=list(data.choices),
            is_split=data.is_split,
            rows=len(data),
            labels=labels,
            parts=dict(zip(data.parts, sizes, strict=True)),
            skipped=data.skipped,
            notes=data.notes,
        )
