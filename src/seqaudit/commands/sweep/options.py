from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from seqaudit.commands.base import options
from seqaudit.commands.base.options import RESULTS, Checkpoint, Flag, PathLike, Question


@dataclass(frozen=True)
class Options(options.Options):
    """Run commands over a grid of models and options. Exits with 1 if a job fails.

    Jobs that the results' folder already holds are not run again. Without `--out`, that folder is
    `seqaudit-results/sweep-NAME`, after the file.
    """

    QUESTION = Question.MAKING
    ORDER = 8
    WRITES = ("table.csv", "table.parquet")

    file: Annotated[
        PathLike,
        Flag(
            "A TOML file with a `[grid]` of lists, and a `[[step]]` for each command.",
            place="argument",
        ),
    ]
    _: KW_ONLY
    checkpoint: Annotated[
        Checkpoint,
        Flag(
            "The folder that keeps finished jobs, so that no later call runs them again. Default: "
            "a temporary one.",
            place="python",
        ),
    ] = None
    workers: Annotated[
        int | None,
        Flag("How many jobs run at once on this machine. Default: one for each core.", "Run"),
    ] = None
    scheduler: Annotated[
        str | None,
        Flag("The address of a Dask scheduler, whose workers see the same files.", "Run"),
    ] = None

    def working_in(self, folder: Path) -> Self:
        return replace(self, checkpoint=folder)

    def default_folder(self) -> Path:
        return RESULTS / f"sweep-{Path(self.file).stem}"
