"""Libraries that only some inputs need."""

from importlib import import_module
from typing import Any

from seqaudit.core.errors import InputError


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. In seqaudit's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
