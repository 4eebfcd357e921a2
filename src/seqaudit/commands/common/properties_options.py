"""The options with which a command takes a properties file."""

from typing import Annotated

from seqaudit.commands.base.options import DataSource, Flag, PathLike

Properties = Annotated[
    PathLike | None,
    Flag(
        "In place of --spec, a TOML file of what must hold, such as `audit` writes: languages with "
        "their labels, edits that must keep the answer, and releases to agree with."
    ),
]
PropertyData = Annotated[
    DataSource | None,
    Flag(
        "With --properties, texts like those that the model meets, one a line or in a table. "
        "`replace` and `same_as` are measured on them.",
        "Data",
        several=True,
    ),
]
