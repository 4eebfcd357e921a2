"""`seqaudit --help`: the commands, under the questions that they answer.

It is plain text, since the parser and its Markdown take longer to load than all the rest.
"""

import inspect
import shutil
import textwrap

import seqaudit
from seqaudit.commands.base.catalogue import command_names, options_of
from seqaudit.commands.base.options import Question

_NARROWEST = 40


def overview() -> str:
    names = command_names()
    width = max(shutil.get_terminal_size().columns, _NARROWEST)
    indent = " " * (max(map(len, names)) + 4)
    lines = ["Usage: seqaudit COMMAND", "", textwrap.fill(seqaudit.__doc__ or "", width)]
    for question in Question:
        lines += ["", question.value]
        for name in names:
            if options_of(name).QUESTION is question:
                start = f"  {name}".ljust(len(indent))
                lines += textwrap.wrap(
                    _summary(name), width, initial_indent=start, subsequent_indent=indent
                )
    lines += ["", "`seqaudit COMMAND --help` explains one, and `--version` gives the version."]
    return "\n".join(lines)


def _summary(name: str) -> str:
    return inspect.cleandoc(options_of(name).__doc__ or "").partition("\n\n")[0]
