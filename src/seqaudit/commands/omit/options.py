from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import (
    DataSource,
    Device,
    Flag,
    ModelSource,
    Question,
    Seed,
    TextColumn,
    Use,
)
from seqaudit.core.errors import InputError

if TYPE_CHECKING:
    from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class Options(ModelOptions):
    """Delete each word in turn, and show how much it matters to a model's vector or answer."""

    QUESTION = Question.SHORTCUTS
    ORDER = 2
    USE = Use(
        "Which words matter to it?",
        ("encoder", "sentence classifier"),
        "an encoder or a classifier",
        "--data TEXT",
    )
    WRITES = ("scores.tsv",)

    model: Annotated[
        ModelSource,
        Flag(
            "`hf:NAME`, a checkpoint or model folder, `vectors:FILE`, or `file.py:name`: any "
            "encoder that `probe` takes, or any classifier that `stress` takes.",
            place="either",
        ),
    ]
    _: KW_ONLY
    data: Annotated[
        DataSource | None,
        Flag(
            "Plain text, tables of sentences or pairs, or CoNLL-U, which adds parts of speech and "
            "relations. In Python, also a mapping of columns.",
            "Data",
            several=True,
        ),
    ] = None
    text: Annotated[
        str | Iterable[str] | None, Flag("Sentences, in place of `--data`.", "Data", several=True)
    ] = None
    text_column: TextColumn = None
    tokens: Annotated[
        Literal["words", "characters"] | None,
        Flag("What counts as a word. Default: `characters` if most texts hold no space.", "Data"),
    ] = None
    sample: Annotated[int | None, Flag("Use this many texts, drawn at random.", "Data")] = None
    score: Annotated[
        Literal["cosine", "probability", "margin"] | None,
        Flag(
            "The change in the sentence's vector (`cosine`), or in the `probability` or `margin` "
            "of a classifier's answer. Default: `cosine` if the model shows its vectors.",
            "Scores",
        ),
    ] = None
    layers: Annotated[
        str | int | Sequence[str | int] | None,
        Flag(
            "The layer whose vector is compared; several are joined. Default: the top one.",
            "Scores",
            hyphen=True,
        ),
    ] = None
    pooling: Annotated[
        Literal["first", "last", "mean"] | None,
        Flag(
            "How a sentence's vector is made. Default: `mean`; `last` in a recurrent network.",
            "Scores",
        ),
    ] = None
    budget: Annotated[
        float | None,
        Flag(
            "Stop after about this many seconds, with a random sample of the texts scored.", "Run"
        ),
    ] = None
    seed: Seed = 0
    device: Device = "cpu"

    @staticmethod
    def require(model: "Model") -> object:
        if not model.reads_new_text:
            raise InputError(
                f"{model.description.source} is not a model that can read a sentence without one "
                "of its words. Precomputed vectors will not do: give the model, or a function as "
                "file.py:name."
            )
        return model
