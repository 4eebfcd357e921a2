"""Options that mean the same in every command that has them."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Model = Annotated[
    str,
    Parameter(help="A model's file or folder, a rule, `hf:NAME` or `file.py:name`."),
]
Spec = Annotated[
    str,
    Parameter(
        help="What the model should do: an automaton file, a built-in name such as `tomita3`, "
        "`regex:PATTERN`, `file.py:name` or `model:MODEL`."
    ),
]
Examples = Annotated[
    Path | None,
    Parameter(help="Words like those the model meets: a list, or a table with a `word` column."),
]
MaxLength = Annotated[
    int | None, Parameter(group="Inputs", help="Consider only words up to this length.")
]
Within = Annotated[
    str | None, Parameter(group="Inputs", help="Consider only words that this SPEC accepts.")
]
Threshold = Annotated[
    float | None,
    Parameter(group="Model", help="The probability above which the model accepts (0.5 for most)."),
]
Seconds = Annotated[float, Parameter(group="Run", help="The most seconds to search for.")]
Seed = Annotated[int, Parameter(group="Run", help="Seeds every random choice.")]
Device = Annotated[str, Parameter(group="Run", help="Where the network runs: `cpu` or `cuda`.")]
Out = Annotated[
    Path | None,
    Parameter(group="Run", help="The results' folder. Default: a new one in `seqaudit-results/`."),
]
