"""The constant answer beside which an accuracy is shown."""

import numpy as np

from seqaudit.core.records import Record
from seqaudit.core.words import Ints
from seqaudit.data.task_data import TaskData


class Majority(Record):
    """The commonest label of the rows that were scored, and what always answering it scores."""

    label: str
    accuracy: float

    @classmethod
    def of(cls, data: TaskData, rows: Ints) -> "Majority":
        counts = np.bincount(data.gold[rows])
        return cls(label=data.classes[counts.argmax()], accuracy=counts.max() / len(rows))
