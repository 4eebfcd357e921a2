"""The papers' experiments. Each folder here is one, named as the folder is, with hyphens.

- `__init__.py` has the question that it asks, as its docstring.
- `run.py` states `SOURCE`, the work that it follows, and has `run(setting, notebook)`. If it reads
  public data, it lists the files in `DATA`. One that also takes other data has `find_data(given)`,
  which names the user's files. One that runs no network sets `USES_DEVICE = False`.
- `details.py` has `Details`, the record of its measurements.
- `view.py` has `sections(details)`. Like `details.py`, it imports no torch.
"""

import pkgutil
from importlib import import_module
from types import ModuleType
from typing import Literal

from seqaudit.core.errors import InputError


def experiment_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def question_of(name: str) -> str:
    return str(import_module(_package(name)).__doc__)


def part_of(name: str, part: Literal["run", "details", "view"]) -> ModuleType:
    return import_module(f"{_package(name)}.{part}")


def _package(name: str) -> str:
    names = experiment_names()
    if name not in names:
        raise InputError(f"There is no experiment {name!r}. Choose from {', '.join(names)}.")
    return f"{__name__}.{name.replace('-', '_')}"
