"""`predict`: a model's own answers on a data set."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from seqaudit.commands.common.dict_result import Fields, Result, data_inputs, provenance
from seqaudit.commands.common.load import ModelKeywords, open_any
from seqaudit.commands.common.task_inputs import Names, listed
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import Content, PathLike
from seqaudit.core.options import at_least
from seqaudit.data.streaming import Progress, files_of, stream_sheets
from seqaudit.data.task_columns import Wanted
from seqaudit.data.task_data import TaskSource
from seqaudit.data.task_labels import LabelMap, parse_label_map
from seqaudit.instruments.prediction.answers import Answerer, EverySymbol, WholeTexts
from seqaudit.instruments.prediction.run import Prediction
from seqaudit.instruments.prediction.tally import PROBABILITY_PREFIX, NextEvents
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.compute.batches import full_precision

TABLE_FILE = "predictions.tsv"

_SHOWN_ROWS = 50
_TAG_COLUMNS = ("tags", "upos", "pos", "ner_tags")


@full_precision()
def predict(
    model: object,
    *,
    data: TaskSource,
    text_column: Names = None,
    label_column: str | None = None,
    label_map: LabelMap = None,
    top: int | None = None,
    after: int | None = None,
    seed: int = 0,
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Give a model's own answer to each row, with its accuracy where there are labels.

    Args:
        model: A classifier, a tagger or a next-event model, in any form that `load` takes.
        data: Files, a list of texts, a mapping of columns, or a list of records. Columns named
            `p:LABEL` are compared with the model's probabilities.
        text_column: The column of the texts, or the two of a pair.
        label_column: The column of the labels, or of the tags.
        label_map: New names for the data's labels.
        top: With `next_event`: an event is a surprise unless it is among so many of the likeliest.
        after: With `next_event`: how many events at the start of a trace are not judged.
        seed: Only recorded, as by every command. The result does not depend on it.
    """
    clock, files = Budget(), files_of(data)
    report_progress("loading the model")
    opened = open_any(model, model_options)
    require_answers(opened)
    per_symbol = "sentence classifier" not in opened.capabilities
    wanted = Wanted(
        listed(text_column),
        label=next(iter(listed(label_column)), None),
        usual_labels=_TAG_COLUMNS if per_symbol else (),
        kept_prefix=PROBABILITY_PREFIX,
        reads_numbers=True,
    )
    sheets = stream_sheets(data, wanted)
    first = next(sheets)
    tagger = _tagger(opened, first) if per_symbol else None
    answerer: Answerer = EverySymbol(tagger) if tagger else WholeTexts(opened.sentence_classifier())
    events = _next_events(tagger, top, after)
    blanks = _blanks(opened) if files else ""
    prediction = Prediction(answerer, parse_label_map(label_map), events, blanks)
    prediction.run(chain([first], sheets))

    about, labels = prediction.describe(), answerer.labels
    rows = chain.from_iterable(prediction.spool.predictions(labels))
    inputs = data_inputs(files) | {x: model_options.get(x) for x in ("vocab", "card", "logits")}
    fields = {
        "per_symbol": per_symbol,
        **prediction.to_fields(),
        "first_predictions": list(islice(rows, _SHOWN_ROWS)),
        "model": {**about.to_fields(), "class_names": list(labels)},
        **provenance(None, clock.elapsed, {"seed": seed}, inputs, model_sha256=about.sha256),
    }
    return Predictions(fields, prediction, files)


class Predictions(Result):
    """The predictions stay on disk until they are asked for, as there may be millions."""

    def __init__(self, fields: Fields, prediction: Prediction, inputs: list[Path]) -> None:
        self._spool, self._inputs = prediction.spool, inputs
        table = fields["labels"], fields["per_symbol"], list(prediction.extras)
        super().__init__(
            "predict", fields, files=lambda: {TABLE_FILE: self._spool.as_table(*table)}
        )

    def to_dict(self) -> Fields:
        batches = self._spool.predictions(self._fields["labels"])
        return {**self._fields, "predictions": list(chain.from_iterable(batches))}

    def save(self, directory: PathLike) -> Path:
        refuse_to_replace(self._inputs, directory)
        return super().save(directory)

    def _json(self) -> Content:
        def pieces() -> Iterator[str]:
            yield str(Result._json(self)).removesuffix("\n}\n") + ',\n "predictions": ['
            yield from self._spool.as_json(self._fields["labels"])
            yield "\n ]\n}\n"

        return pieces()


def refuse_to_replace(inputs: list[Path], directory: PathLike) -> None:
    table = Path(directory, TABLE_FILE)
    if table.exists() and any(file.exists() and os.path.samefile(file, table) for file in inputs):  # noqa: PTH121
        raise InputError(f"{table} is the data, and would be overwritten. Choose another --out.")


def require_answers(model: Model) -> None:
    """It takes classifiers of whole texts, and taggers."""
    if not model.kind.endswith("tagger") and not isinstance(model, Tagger):
        model.require("sentence classifier")


def _tagger(model: Model, first: Progress) -> Tagger:
    sheet, _ = first
    tagger = model.classifier(sheet.cells[sheet.roles.texts[0]] if sheet.roles.texts else ())
    assert isinstance(tagger, Tagger)
    return tagger


def _next_events(tagger: Tagger | None, top: int | None, after: int | None) -> NextEvents | None:
    if tagger is None or not tagger.predicts_next:
        if top is not None or after is not None:
            raise InputError(
                "--top and --after are for a model of the next event: add --next-event."
            )
        return None
    events = NextEvents(1 if top is None else top, 1 if after is None else after)
    at_least(1, top=events.top)
    at_least(1, after=events.after)
    return events


def _blanks(model: Model) -> str:
    """Blanks around a text are a slip of the file's, unless the model could tell them apart."""
    if not isinstance(model, Classifier) or model.reads_words:
        return ""
    return "".join(blank for blank in " \t\xa0" if blank not in model.alphabet.positions)
