"""Public data: from its source, pinned by hash and cached, or from a copy that the user has."""

import gzip
import hashlib
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import MAX_TEXT_BYTES, PathLike, existing_file, sha256_of

CACHE_VARIABLE = "SEQAUDIT_CACHE"

_TIMEOUT = 30  # seconds of silence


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


def fetch(file: PublicFile) -> Path:
    """The cached copy, downloaded first if it is missing or has changed."""
    import pooch

    cache = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("seqaudit"))
    report_progress(f"fetching {file.name}")
    download = pooch.HTTPDownloader(timeout=_TIMEOUT)

    def download_member(url: str, output: str, _: object) -> None:
        download(url, output, None)
        with zipfile.ZipFile(output) as archive, archive.open(str(file.member)) as stream:
            content = stream.read(MAX_TEXT_BYTES)
        Path(output).write_bytes(content)

    try:
        return Path(
            pooch.retrieve(
                file.url,
                known_hash=f"sha256:{file.sha256}",
                fname=file.name,
                path=cache / file.sha256[:16],
                downloader=download_member if file.member else download,
            )
        )
    except (ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file.url} is not the file that was expected: its SHA-256 is not {file.sha256}. "
            "To use it all the same, download it and give it as --data."
        ) from error
    except OSError as error:  # the errors of `requests` are among these
        raise InputError(
            f"{file.url} could not be saved in {cache} ({type(error).__name__}). Download it by "
            "other means, and give it as --data."
        ) from error


def locate(files: Sequence[PublicFile], data: Sequence[PathLike]) -> dict[str, Path]:
    """Each file by its name: among the user's files and folders if any are given, else fetched."""
    if not data:
        return {file.name: fetch(file) for file in files}
    given = [Path(path) for path in data]
    if len(files) == len(given) == 1 and not given[0].is_dir():
        return {files[0].name: existing_file(given[0])}
    own = [
        path
        for source in given
        for path in (sorted(source.rglob("*")) if source.is_dir() else [existing_file(source)])
    ]
    by_name = {path.name.removesuffix(".gz"): path for path in reversed(own)}
    by_name |= {path.name: path for path in reversed(own)}
    if missing := [file.name for file in files if file.name not in by_name]:
        raise InputError(f"--data holds no file named {listing(missing)}.")
    return {file.name: by_name[file.name] for file in files}
