"""Public data: from its source, pinned by hash and cached, or from a copy that the user has."""

import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import MAX_TEXT_BYTES, PathLike, existing_file, sha256_of

CACHE_VARIABLE = "SEQAUDIT_CACHE"

_TIMEOUT = 30  # seconds of silence
_WEB_PAGE = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|h1|meta)")


@dataclass(frozen=True)
class PublicFile:
    """Attributes:
    credit: Who made it, and on what terms it may be used.
    member: Its path in the archive, if `url` is a zip file. `sha256` is then the member's.
    """

    name: str
    url: str
    sha256: str
    credit: str
    member: str | None = None

    def is_copied_in(self, path: Path) -> bool:
        """Whether that file has the published bytes, perhaps under gzip."""
        if path.suffix.lower() != ".gz" or self.name.endswith(".gz"):
            return sha256_of(path) == self.sha256
        try:
            with gzip.open(path) as stream:
                return hashlib.sha256(stream.read(MAX_TEXT_BYTES)).hexdigest() == self.sha256
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} cannot be read: {error}.") from error


def default_cache() -> Path:
    import pooch

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("seqaudit"))


def fetch(file: PublicFile) -> Path:
    """The cached copy, downloaded first if it is missing or has changed."""
    import pooch

    cache = default_cache()
    report_progress(f"fetching {file.name}")

    def download(url: str, output: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT)(url, output, None)
        _unpack_and_check(file, Path(output))

    folder, known_hash = cache / file.sha256[:16], f"sha256:{file.sha256}"
    try:
        return Path(pooch.retrieve(file.url, known_hash, file.name, folder, downloader=download))
    except InputError:
        raise
    except (OSError, ValueError) as error:  # The errors of `requests` are among these.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else type(error).__name__
        raise InputError(
            f"{file.url} could not be downloaded into {cache} ({cause}). Download it by other "
            "means, and give it as --data."
        ) from error


def _unpack_and_check(file: PublicFile, received: Path) -> None:
    with received.open("rb") as stream:
        beginning = stream.read(1024)
    if file.member:
        with (
            suppress(KeyError, zipfile.BadZipFile, zlib.error),  # The hash will show these.
            zipfile.ZipFile(io.BytesIO(received.read_bytes())) as archive,
            archive.open(file.member) as member,
        ):
            received.write_bytes(member.read(MAX_TEXT_BYTES))
    if sha256_of(received) == file.sha256:
        return
    if _WEB_PAGE.match(beginning) or not beginning:
        raise InputError(
            f"{file.url} gave {'a web page' if beginning else 'nothing'} instead of the file, as a "
            "proxy or a login page does. Download it by other means, and give it as --data."
        )
    raise InputError(
        f"{file.url} is not the file that was expected: it begins {beginning[:40]!r}, and its "
        f"SHA-256 is not {file.sha256}. To use it all the same, download it and give it as --data."
    )


def locate(files: Sequence[PublicFile], data: Sequence[PathLike]) -> dict[str, Path]:
    """Each file by its name: among the user's files and folders if any are given, else fetched."""
    if not data:
        return {file.name: fetch(file) for file in files}
    given = [Path(path) for path in data]
    if len(files) == len(given) == 1 and not given[0].is_dir():
        return {files[0].name: existing_file(given[0])}
    own = files_under(given)
    by_name = {path.name.removesuffix(".gz"): path for path in reversed(own)}
    by_name |= {path.name: path for path in reversed(own)}
    if missing := [file.name for file in files if file.name not in by_name]:
        raise InputError(f"--data holds no file named {listing(missing)}.")
    return {file.name: by_name[file.name] for file in files}


def files_under(sources: Sequence[Path]) -> list[Path]:
    found = (
        sorted(source.rglob("*")) if source.is_dir() else [existing_file(source)]
        for source in sources
    )
    return list(dict.fromkeys(path for paths in found for path in paths if path.is_file()))
