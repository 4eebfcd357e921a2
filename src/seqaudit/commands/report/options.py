from dataclasses import dataclass
from typing import Annotated

from seqaudit.commands.base import options
from seqaudit.commands.base.options import Flag, Question


@dataclass(frozen=True)
class Options(options.Options):
    """Draw saved results again, or compare several on one page. It needs no model and no data."""

    QUESTION = Question.MAKING
    ORDER = 9

    directories: Annotated[
        object,
        Flag(
            "One or more folders that commands wrote. In Python, also the results themselves.",
            place="argument",
            several=True,
        ),
    ]
