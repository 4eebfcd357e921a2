"""`file.py:name`: an object from a Python file that the user named."""

import importlib.util
import re
import sys
from pathlib import Path

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import existing_file


def split_reference(text: str) -> tuple[Path, str] | None:
    """The file and the name, if the text points into a Python file."""
    if match := re.fullmatch(r"(.+\.py):(\w+)", text):
        return existing_file(match[1]), match[2]
    if text.endswith(".py"):
        raise InputError(f"Say which object of {text} to use, as in {text}:name.")
    return None


def import_object(file: Path, name: str) -> object:
    spec = importlib.util.spec_from_file_location(f"seqaudit_user_{file.stem}", file)
    assert spec is not None and spec.loader is not None  # true of every path ending in .py
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    folder = str(file.resolve().parent)
    if folder not in sys.path:  # so that it can import its neighbours, as when run as a script
        sys.path.append(folder)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {file} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{file} defines no {name!r}. It has {listing(public) or 'no names'}.")
    return getattr(module, name)
