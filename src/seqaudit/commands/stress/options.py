from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import (
    Columns,
    DataSource,
    Device,
    Flag,
    LabelColumn,
    LabelMap,
    ModelSource,
    PathLike,
    Question,
    Seconds,
    Seed,
    TextColumn,
    Use,
)


@dataclass(frozen=True)
class Options(ModelOptions):
    """Find where a classifier or an NLI model breaks under small changes of wording."""

    QUESTION = Question.SHORTCUTS
    ORDER = 3
    USE = Use(
        "Which small edits break it?", ("sentence classifier",), "a classifier", "--data LABELLED"
    )
    WRITES = ("suite.jsonl", "failures.jsonl")

    model: Annotated[
        ModelSource,
        Flag(
            "A checkpoint, a model folder, `hf:NAME` or `file.py:name`. In Python, also a function "
            "of a sentence or of two, a Hugging Face pipeline, or a `(model, tokenizer)`. With "
            "none, tests for NLI models are only made.",
            place="either",
        ),
    ] = None
    _: KW_ONLY
    data: Annotated[
        DataSource,
        Flag(
            "A labelled challenge set such as Breaking NLI, a suite from an earlier run, or your "
            "own sentences or pairs. In Python, also a mapping of columns or a list of records.",
            "Data",
            several=True,
        ),
    ]
    text_column: TextColumn = None
    label_column: LabelColumn = None
    category_column: Annotated[
        Columns, Flag("The column by which accuracy is broken down.", "Data")
    ] = None
    label_map: LabelMap = None
    test: Annotated[
        str | Iterable[str] | None,
        Flag(
            "`labelled` scores the data as it is, and is the default if it has labels. "
            "`substitutions` makes tests by replacing a word. `flips` searches for the fewest "
            "meaning-keeping edits that change an answer.",
            "Tests",
            typed=Literal["labelled", "substitutions", "flips"],
            several=True,
        ),
    ] = None
    edits: Annotated[
        str | Iterable[str] | None,
        Flag(
            "Which to make: `synonyms`, `antonyms`, a category such as `colors`, `contractions`, "
            "`numerals`, `punctuation`, `case` or `typos`. Default: all but `typos`.",
            "Tests",
            several=True,
        ),
    ] = None
    lexicon: Annotated[
        PathLike | None,
        Flag(
            "Your own table of `relation` and `words`, in place of the bundled English one.",
            "Tests",
        ),
    ] = None
    variants: Annotated[
        int, Flag("The most substitutions of each kind in one sentence.", "Tests")
    ] = 2
    max_edits: Annotated[int, Flag("The most edits that a flip may take.", "Tests")] = 3
    sample: Annotated[
        int | None,
        Flag(
            "Use at most this many rows. For `labelled`, they are stratified by category and "
            "label.",
            "Run",
        ),
    ] = None
    budget: Annotated[Seconds, Flag("The most seconds to search for flips.", "Run")] = 60.0
    seed: Seed = 0
    device: Device = "cpu"
