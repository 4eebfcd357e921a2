"""`file.py:name`: an object from a Python file that the user named."""

import hashlib
import re
import sys
from pathlib import Path
from types import ModuleType

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import existing_file
from seqaudit.models.formats.python_neighbours import forget_stale_neighbours

_added_folders: set[str] = set()


def split_reference(text: str) -> tuple[Path, str] | None:
    """The file and the name, if the text points into a Python file."""
    if match := re.fullmatch(r"(.+\.py):(\w+)", text):
        return existing_file(match[1]), match[2]
    if text.endswith(".py"):
        raise InputError(f"Say which object of {text} to use, as in {text}:name.")
    return None


def import_object(file: Path, name: str) -> object:
    module = _empty_module(file.resolve())
    try:
        # Not from cached bytecode, which misses an edit that is made within the same second.
        code = compile(file.read_bytes(), str(file.resolve()), "exec", dont_inherit=True)
        exec(code, vars(module))
    except (Exception, SystemExit) as error:
        advice = ""
        if isinstance(error, SystemExit | FileNotFoundError):
            advice = '. If it is a script, put its work under `if __name__ == "__main__":`.'
        raise InputError(
            f"Importing {file} raised {type(error).__name__}: {error}{advice}"
        ) from error
    if not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        public.sort(key=lambda key: getattr(vars(module)[key], "__module__", "") != module.__name__)
        raise InputError(f"{file} defines no {name!r}. It has {listing(public) or 'no names'}.")
    return getattr(module, name)


def _empty_module(file: Path) -> ModuleType:
    """It can import its neighbours, both as a script does and as part of a package does."""
    _search_first(str(file.parent))
    package = ModuleType(f"seqaudit_user_{hashlib.sha256(bytes(file.parent)).hexdigest()[:8]}")
    package.__path__ = [str(file.parent)]
    forget_stale_neighbours(file, package.__name__)
    module = ModuleType(f"{package.__name__}.{file.stem}")
    module.__file__, module.__package__ = str(file), package.__name__
    sys.modules.setdefault(package.__name__, package)
    sys.modules[module.__name__] = module
    return module


def _search_first(folder: str) -> None:
    """After all that is installed, but before the folders of the user's earlier files."""
    if folder not in sys.path:
        _added_folders.add(folder)
    if folder in _added_folders:
        earlier = [each for each in sys.path if each in _added_folders and each != folder]
        sys.path[:] = [*(each for each in sys.path if each not in _added_folders), folder, *earlier]
