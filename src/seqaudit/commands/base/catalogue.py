"""The one list of commands: the public names of `__init__.pyi` that have a folder here."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import seqaudit
from seqaudit.commands.base.options import Options, Question

if TYPE_CHECKING:
    from seqaudit.commands.base.result import Result

_FOLDER = Path(__file__).parents[1]


@cache
def command_names() -> list[str]:
    """In the order of `--help`."""
    names = [name for name in seqaudit.__all__ if (_FOLDER / name / "run.py").is_file()]
    return sorted(names, key=_place)


def result_names() -> list[str]:
    """What the field `command` of a result can be."""
    return sorted(view.parent.name for view in _FOLDER.glob("*/view.py"))


def options_of(name: str) -> type[Options]:
    return import_module(f"seqaudit.commands.{name}.options").Options


def result_type_of(name: str) -> type["Result"]:
    module = import_module(f"seqaudit.commands.{name}.result")
    return getattr(module, f"{name.title().replace('_', '')}Result")


def _place(name: str) -> tuple[int, int]:
    options = options_of(name)
    return list(Question).index(options.QUESTION), options.ORDER
