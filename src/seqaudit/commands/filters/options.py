from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import (
    DataSource,
    Device,
    Flag,
    LabelColumn,
    LabelMap,
    ModelSource,
    Question,
    Seed,
    TextColumn,
    Use,
)

if TYPE_CHECKING:
    from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class Options(ModelOptions):
    """Find what each filter of a convolutional classifier detects, and explain its predictions."""

    QUESTION = Question.SHORTCUTS
    ORDER = 1
    USE = Use(
        "What do its filters detect?",
        ("sentence classifier",),
        "a convolutional classifier",
        "--data LABELLED",
    )

    model: Annotated[
        ModelSource,
        Flag(
            "A CNN: a checkpoint, a model folder, an ONNX or Keras file, or `file.py:name`.",
            place="either",
        ),
    ]
    _: KW_ONLY
    data: Annotated[
        DataSource | None,
        Flag(
            "Texts, with or without labels. With `train=FILE test=FILE`, thresholds are fitted on "
            "the first and checked on the second. In Python, also a mapping of columns, or one "
            "from splits to data. Default: those of a folder that `train` wrote.",
            "Data",
            several=True,
        ),
    ] = None
    text: Annotated[
        str | Iterable[str] | None,
        Flag(
            "Texts whose predictions to explain. Default: a sure answer of each class, and two "
            "sure mistakes.",
            "Data",
            several=True,
        ),
    ] = None
    text_column: TextColumn = None
    label_column: LabelColumn = None
    label_map: LabelMap = None
    sample: Annotated[
        int | None,
        Flag("Use this many texts, drawn at random (from each split, if they are named).", "Data"),
    ] = None
    purity: Annotated[
        float,
        Flag(
            "The share of the texts over a filter's threshold that must get the filter's class.",
            "Filters",
        ),
    ] = 0.75
    changes: Annotated[
        int,
        Flag(
            "The most words in which a negative n-gram differs from one that passes: 1 to 3.",
            "Filters",
        ),
    ] = 1
    seed: Seed = 0
    device: Device = "cpu"

    @staticmethod
    def require(model: "Model") -> object:
        from seqaudit.commands.filters.run import require_filters

        return require_filters(model)
