from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import DataSource, Device, Flag, Question, Seed, Use
from seqaudit.commands.common.language_options import Cache, NoCache, Tokens


@dataclass(frozen=True)
class Options(ModelOptions):
    """Find how much context a language model uses, and how far back word order matters."""

    QUESTION = Question.SYNTAX
    ORDER = 3
    USE = Use(
        "How much context does it use?",
        ("causal scorer",),
        "a left-to-right language model",
        "--data TEXT",
    )

    model: Annotated[
        object,
        Flag(
            "`hf:NAME` of a causal model, a folder from `train --task language-model`, a recurrent "
            "checkpoint with `--language-model`, or `file.py:name`. In Python, also a Hugging Face "
            "`(model, tokenizer)`.",
            place="argument",
        ),
    ]
    _: KW_ONLY
    data: Annotated[
        DataSource,
        Flag(
            "Running text: plain, CoNLL-U, or a table. In Python, also a mapping of columns.",
            typed=Path,
            several=True,
        ),
    ]
    ablations: Annotated[
        Iterable[str] | None,
        Flag(
            "`truncate`, `shuffle`, `reverse` and `drop` (the default); `local-shuffle`, "
            "`local-reverse`, `replace`, `classes`, `copy`; or `all`.",
            "Conditions",
            several=True,
        ),
    ] = None
    window: Annotated[
        int | None,
        Flag(
            "The words before each target. Default: 300, or 100 for a Transformer, if the text "
            "and the model allow.",
            "Conditions",
        ),
    ] = None
    distances: Annotated[
        int | Iterable[Any] | None,
        Flag(
            "How many of the nearest words to keep as they are, such as `5,20,50`.",
            "Conditions",
            several=True,
        ),
    ] = None
    targets: Annotated[
        int | None,
        Flag("How many words to predict. Default: 2,000, or 200 for a Transformer.", "Conditions"),
    ] = None
    tags: Annotated[
        Iterable[str] | None,
        Flag(
            "Parts of speech to drop, and to keep alone. Needs CoNLL-U.", "Conditions", several=True
        ),
    ] = None
    text_column: Annotated[
        str | None, Flag("The text's column, if not `sentence`, `text` or `word`.", "Data")
    ] = None
    tokens: Tokens = None
    lines: Annotated[
        Literal["joined", "apart"] | None,
        Flag(
            "Whether context runs on from line to line. Default: `joined`, but `apart` for "
            "characters.",
            "Data",
        ),
    ] = None
    budget: Annotated[
        float | None,
        Flag("Stop after about this many seconds, with the targets scored by then.", "Run"),
    ] = None
    cache: Cache = True
    no_cache: NoCache = False
    seed: Seed = 0
    device: Device = "cpu"
