"""The `--data` of a command that searches a model's inputs, starting from its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from seqaudit.commands.base.options import Columns, DataSource
from seqaudit.commands.common.search_inputs import alphabet_of
from seqaudit.commands.common.task_inputs import listed, one_column
from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.budget import report_progress
from seqaudit.data.examples import Written, examples_in, one_text_a_row
from seqaudit.data.labels import LabelMap, parse_label_map
from seqaudit.data.reader import read_data
from seqaudit.data.splits import TRAIN
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class LabelledWords:
    """Attributes:
    unreadable: The rows that were left out since the model has no way to read one of their symbols.
    training_rows: How many were left out since the data marks them as for training.
    """

    rows: Sequence[Written]
    files: Sequence[Path]
    unreadable: Sequence[Written]
    training_rows: int


def open_words(
    opened: Model,
    source: DataSource,
    text_column: Columns = None,
    label_column: Columns = None,
    label_map: LabelMap = None,
) -> LabelledWords:
    report_progress("reading the data")
    alphabet = alphabet_of(opened)
    wanted = one_text_a_row(alphabet)
    data = read_data(
        source, replace(wanted, texts=listed(text_column), label=one_column(label_column))
    )
    rows = everything = examples_in(data, alphabet, parse_label_map(label_map))
    # What a model does on the rows that it was trained on says little, if there are others.
    is_held_out = [split != TRAIN for split in data.splits(by_file_name=False)]
    if any(is_held_out):
        rows = list(compress(rows, is_held_out[-len(rows) :]))
    training_rows, unreadable = len(everything) - len(rows), list[Written]()
    if alphabet is not None:
        model = opened.classifier()
        unreadable = [row for row in rows if not _is_readable(model, row)]
    # If most rows are such, the model is being run wrongly, and opening them says how.
    if 2 * len(unreadable) > len(rows):
        unreadable = []
    left_out = {row.place for row in unreadable}
    rows = [row for row in rows if row.place not in left_out]
    return LabelledWords(rows, data.files, unreadable, training_rows)


def _is_readable(model: Classifier, row: Written) -> bool:
    if model.unknown_token is not None:
        return True
    word = row.symbols(model.split)
    try:
        if model.unknown_symbols(word):
            model.covering([word])
    except UnknownSymbol:
        return False
    return True
