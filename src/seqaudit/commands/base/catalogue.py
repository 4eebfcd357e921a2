"""The one list of commands: the public names of `__init__.pyi` that have a folder here."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import seqaudit
from seqaudit.commands.base.options import Options, Question

if TYPE_CHECKING:
    from seqaudit.commands.base.result import Result

_FOLDER = Path(__file__).parents[1]


def is_command(name: str) -> bool:
    return name in seqaudit.__all__ and (_FOLDER / name / "run.py").is_file()


@cache
def command_names() -> list[str]:
    """In the order of `--help`, for which the options of every command are imported."""
    return sorted(filter(is_command, seqaudit.__all__), key=_place)


def result_names() -> list[str]:
    """What the field `command` of a result can be."""
    return sorted(view.parent.name for view in _FOLDER.glob("*/view.py"))


def options_of(name: str) -> type[Options]:
    return import_module(f"seqaudit.commands.{name}.options").Options


def run_of(name: str) -> Callable[[Options], "Result"]:
    """The command's work, on options that have been checked."""
    return getattr(seqaudit, name).run


def result_type_of(name: str) -> type["Result"]:
    module = import_module(f"seqaudit.commands.{name}.result")
    return getattr(module, f"{name.title().replace('_', '')}Result")


def _place(name: str) -> tuple[int, int]:
    options = options_of(name)
    return list(Question).index(options.QUESTION), options.ORDER
