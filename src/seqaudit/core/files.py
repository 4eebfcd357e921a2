"""Reading text as people save it, and writing files so that nothing is left half done."""

import gzip
import hashlib
import json
import os
import re
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20
_PIECE_BYTES = 2**20
_MAX_LINE_BYTES = 64 * 2**20
_UTF16_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_SURROGATE = re.compile(r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")

PathLike = str | os.PathLike[str]
Content = str | bytes | Iterable[str]
"""What a file is to hold. Text that is too large for the memory comes in pieces."""


def existing_file(path: PathLike) -> Path:
    file = Path(path)
    if not os.path.isfile(file):  # noqa: PTH113 - unlike Path.is_file, quiet on overlong names
        problem = "is a folder, not a file" if os.path.isdir(file) else "does not exist"  # noqa: PTH112
        raise InputError(f"{file} {problem}.")
    return file


def read_text(path: PathLike) -> str:
    """The file's text, with LF line ends and no byte-order mark. A `.gz` file is unpacked."""
    file = existing_file(path)
    # In pieces, since one read would reserve the whole limit for the smallest file.
    pieces = islice(_byte_pieces(file), MAX_TEXT_BYTES // _PIECE_BYTES + 1)
    raw = b"".join(piece for piece, _ in pieces)
    if len(raw) > MAX_TEXT_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_TEXT_BYTES >> 20} MB for text files.")
    return _decoded(raw, file)


def read_text_in_pieces(path: PathLike) -> Iterator[tuple[str, float]]:
    """As `read_text`, for a file of any size: whole lines, with the share that has been read."""
    file, waiting, mark, lines = existing_file(path), b"", None, 0
    for piece, share in _byte_pieces(file):
        waiting += piece
        if mark is None:
            mark = piece[:2] if piece[:2] in _UTF16_MARKS else b""
            waiting = waiting[len(mark) :]
        if len(waiting) > _MAX_LINE_BYTES:
            raise InputError(f"{file} has a line of over {_MAX_LINE_BYTES >> 20} MB.")
        if len(piece) == _PIECE_BYTES and (end := _last_line_end(waiting, mark)):
            text, waiting = _decoded(mark + waiting[:end], file, lines), waiting[end:]
            lines += text.count("\n")
            yield text, share
    if waiting:
        yield _decoded((mark or b"") + waiting, file, lines), 1.0


def _byte_pieces(file: Path) -> Iterator[tuple[bytes, float]]:
    try:
        with file.open("rb") as stored:
            size = max(1, file.stat().st_size)
            stream = gzip.GzipFile(fileobj=stored) if file.suffix.lower() == ".gz" else stored
            while piece := stream.read(_PIECE_BYTES):
                yield piece, stored.tell() / size
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{file} cannot be read: {reason}.") from error


def _last_line_end(raw: bytes, mark: bytes) -> int:
    """Just past it, or 0. A final carriage return may still be followed by its line feed."""
    encoding = _UTF16_MARKS.get(mark, "ascii")
    feed, carriage = "\n".encode(encoding), "\r".encode(encoding)
    for ending, stop in ((feed, len(raw)), (carriage, len(raw) - len(feed))):
        at = raw.rfind(ending, 0, stop)
        while at > 0 and at % len(feed):  # it straddles two characters of UTF-16
            at = raw.rfind(ending, 0, at + 1)
        if at >= 0:
            return at + len(feed)
    return 0


def _decoded(raw: bytes, file: Path, lines_before: int = 0) -> str:
    if raw.startswith(b"version https://git-lfs"):
        raise InputError(f"{file} is a Git LFS pointer. Fetch its content with `git lfs pull`.")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        text = _in_likeliest_encoding(raw, file, lines_before)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _in_likeliest_encoding(raw: bytes, file: Path, lines_before: int) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    match = matches.best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Unpack an archive, and save a "
            "spreadsheet or a Parquet file as CSV in UTF-8."
        )
    if match.encoding == "cp1252" and not raw.isascii():
        _refuse_damaged_utf8(raw, file, lines_before)
    return str(match)


def _refuse_damaged_utf8(raw: bytes, file: Path, lines_before: int) -> None:
    """For the sake of one stray byte, Windows-1252 would garble every accent."""
    text = raw.decode(errors="replace")
    stray = text.count("\N{REPLACEMENT CHARACTER}")
    if 0 < 2 * stray <= len(text) - len(text.encode("ascii", "ignore")):
        line = lines_before + text.count("\n", 0, text.index("\N{REPLACEMENT CHARACTER}")) + 1
        raise InputError(
            f"{file} is mostly UTF-8, but line {line} is not. It may be cut short, or joined from "
            "files in two encodings."
        )


def parse_json(text: str | bytes, source: object) -> Any:
    if isinstance(text, str) and ("\\ud" in text or "\\uD" in text):
        # Half an emoji, as a truncated tweet ends in, could be neither tokenised nor written.
        text = _SURROGATE.sub(lambda found: found[1] or "\\ufffd", text)
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from error
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be read as JSON.") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    """Of a kind of file whose newest `format` is 1."""
    text = read_text(path)
    try:
        data = tomllib.loads(text)
    except ValueError as error:  # TOML's own, or an integer of thousands of digits
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be read as TOML.") from None
    if isinstance(data.get("format"), int) and data["format"] > 1:
        raise InputError(f"{path} has format {data['format']}. Upgrade seqaudit.")
    return data


def write_atomically(path: PathLike, content: Content) -> None:
    file, pieces = Path(path), [content] if isinstance(content, str | bytes) else content
    scratch = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("wb") as stream:
                for piece in pieces:
                    stream.write(piece.encode() if isinstance(piece, str) else piece)
            scratch.replace(file)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from error


def sha256_of(path: PathLike) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
