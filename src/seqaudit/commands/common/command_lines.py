"""Options as they are typed, for the command lines that reports suggest.

What only Python can give, such as a loaded model, becomes a word in capitals to be replaced.
"""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from seqaudit.core.options import flag


def source_of(model: object) -> str:
    return os.fspath(model) if isinstance(model, str | os.PathLike) else "MODEL"


def as_flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if value is True:
            yield flag(name)
        elif value is not None and value is not False:
            text = _typed(name, value)
            if isinstance(value, list | tuple) and name in ("alphabet", "vocab"):
                name = "symbols"
            yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]


def _typed(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, str | int | float | os.PathLike) else name.upper()
