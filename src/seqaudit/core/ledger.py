"""What seqaudit has written into a folder, by which its own files are told from the user's."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePath

from pydantic import ValidationError

from seqaudit.core.files import write_atomically
from seqaudit.core.records import Record

_LEDGER_FILE = ".seqaudit-ledger"
_HEAD_OF_RESULT = re.compile(rb'\{\s*"format": \d+,\s*"command": "(\w+)"')


class _Stored(Record):
    format: int = 1
    sha256: Mapping[str, Mapping[str, str]] = {}
    """By the command that wrote the file, and then by the file's name."""


class Ledger:
    """One that is missing or damaged vouches for no file."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _LEDGER_FILE
        try:
            self._authors = _Stored.model_validate_json(self._path.read_bytes()).sha256
        except (OSError, ValidationError):
            self._authors = {}

    def files_of(self, author: str) -> dict[str, str]:
        """The SHA-256 of each file as it was written. A name outside the folder is ignored."""
        files = self._authors.get(author, {}).items()
        return {name: digest for name, digest in files if _stays_inside(PurePath(name))}

    def lists(self, name: str) -> bool:
        """Whether some command wrote this file, which may have been edited since."""
        return any(name in files for files in self._authors.values())

    def is_silent_on(self, author: str) -> bool:
        """Whether this command's result lies here unrecorded, as the first release left them."""
        return author not in self._authors and command_of_result(self._path.parent) == author

    def record(self, author: str, digests: Mapping[str, str]) -> None:
        stored = _Stored(sha256={**self._authors, author: digests})
        write_atomically(self._path, json.dumps(stored.model_dump(), indent=1) + "\n")


def command_of_result(folder: Path) -> str | None:
    """The command that the folder's `result.json` names. Only its start is read."""
    path = folder / "result.json"
    try:
        with path.open("rb") as stream:
            head = _HEAD_OF_RESULT.match(stream.read(200))
    except OSError:
        return None
    return head[1].decode() if head else None


def _stays_inside(name: PurePath) -> bool:
    return not name.anchor and ".." not in name.parts
