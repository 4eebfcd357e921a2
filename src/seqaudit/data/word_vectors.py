"""Word vectors in the files of word2vec (text or binary), fastText (`.vec`) and GloVe."""

import gzip
import itertools
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, existing_file
from seqaudit.core.words import Floats

MAX_WIDTH = 2**14

_MAX_LINE = 32 * MAX_WIDTH
_MAX_WORD = 4096  # bytes
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")

_Stream = IO[bytes] | gzip.GzipFile
_Wanted = Callable[[str], bool]


def read_word_vectors(path: PathLike, wanted: _Wanted = bool) -> dict[str, Floats]:
    """The vectors of the wanted words. The file is streamed, so its size does not matter."""
    file = existing_file(path)
    vectors: dict[str, Floats] = {}
    try:
        with file.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            for word, vector in _entries(stream, file, wanted):
                if not np.isfinite(vector).all():
                    raise InputError(f"{file}: the vector of {word!r} is not finite.")
                vectors.setdefault(word, vector)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file} cannot be read: {error}.") from error
    return vectors


def _entries(stream: _Stream, file: Path, wanted: _Wanted) -> Iterator[tuple[str, Floats]]:
    lines = iter(lambda: stream.readline(_MAX_LINE).removeprefix(b"\xef\xbb\xbf"), b"")
    first = next((line for line in lines if line.strip()), b"")
    if b"\r" in first.strip():
        raise InputError(f"{file} ends its lines with CR alone. Save it with LF or CRLF.")
    fields = first.split()
    count = None
    if len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields):
        count, width = map(int, fields)
    else:
        width = len(list(itertools.takewhile(_NUMBER.fullmatch, fields[:0:-1])))
        lines = itertools.chain([first], lines)
    if not 1 <= width <= MAX_WIDTH:
        raise InputError(
            f"{file} is not a word2vec or GloVe file, in which each line has a word and up to "
            f"{MAX_WIDTH:,} numbers, in UTF-8. It begins with {first[:40]!r}."
        )
    if count is not None:
        start = stream.tell()
        is_text = re.fullmatch(rb"\s*\S+[ \t][-+.\deE \t\r]{%d,}\n?" % width, next(lines, b""))
        stream.seek(start)
        if not is_text:
            yield from _binary(stream, file, count, width, wanted)
            return
    yield from _text(lines, file, count, width, wanted)


def _text(
    lines: Iterator[bytes], file: Path, count: int | None, width: int, wanted: _Wanted
) -> Iterator[tuple[str, Floats]]:
    seen = 0
    for seen, line in enumerate(filter(bytes.strip, lines), 1):
        if not wanted(word := line.split(None, 1)[0].decode(errors="replace")):
            continue
        fields = line.split()
        if len(fields) > width + 1 and not _NUMBER.fullmatch(fields[-width - 1]):
            continue  # a few of GloVe's words hold spaces, as ours never do
        if len(fields) != width + 1 or not all(map(_NUMBER.fullmatch, fields[1:])):
            raise InputError(f"{file}: vector {seen:,}, of {word!r}, is not {width} numbers.")
        yield word, np.array(list(map(float, fields[1:])), np.float32)
    if count not in (None, seen):
        raise InputError(f"{file} announces {count:,} vectors, but holds {seen:,}.")


def _binary(
    stream: _Stream, file: Path, count: int, width: int, wanted: _Wanted
) -> Iterator[tuple[str, Floats]]:
    buffer, at, size = b"", 0, 4 * width
    for seen in range(count):
        if len(buffer) - at < _MAX_WORD + size:
            buffer, at = buffer[at:] + stream.read(2**20), 0
        end = buffer.find(b" ", at, at + _MAX_WORD)
        if end < 0 or end + size >= len(buffer):
            raise InputError(f"{file} announces {count:,} vectors, but breaks off after {seen:,}.")
        if wanted(word := buffer[at:end].lstrip(b"\n").decode(errors="replace")):
            yield word, np.frombuffer(buffer, "<f4", width, end + 1).astype(np.float32)
        at = end + 1 + size
    if (buffer[at:] + stream.read(16)).strip():
        raise InputError(
            f"{file} does not hold the {count:,} vectors of {width} that it announces."
        )
