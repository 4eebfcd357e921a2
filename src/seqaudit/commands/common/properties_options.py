"""The options with which a command takes a properties file."""

import os
from typing import Annotated

from seqaudit.commands.base.options import DataSource, Flag, PathLike
from seqaudit.core.errors import InputError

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


def properties_file(spec: object, properties: PathLike | None) -> PathLike | None:
    """The one that a call names, if any. A SPEC that ends in .toml is one too."""
    if spec is not None and properties is not None:
        raise InputError("Give --spec or --properties, but not both.")
    if isinstance(spec, str | os.PathLike):
        text = os.fspath(spec)
        if text.lower().endswith(".toml") and not text.startswith("regex:"):
            return text
    return properties
