"""The one place where a command's files are written, so that no file of the user's is lost.

A file is replaced only if the same command wrote it there, nobody has edited it since, and the
run did not read it. A model or a certificate is never replaced.
"""

import os
import shutil
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from seqaudit.commands.base.catalogue import is_command, options_of
from seqaudit.commands.base.input_paths import is_input
from seqaudit.commands.base.options import Options
from seqaudit.core.errors import InputError
from seqaudit.core.files import Content, sha256_of, write_atomically
from seqaudit.core.ledger import Ledger, command_of_result

_LOCK_FILE, _STAGING_FOLDER = ".seqaudit-lock", ".seqaudit-staging"
_OF_EVERY_RESULT = ("result.json", "report.html", "figures.json")
# `train` rewrites this file as it goes, and itself refuses to replace that of another run.
_CHECKPOINTS = ("training-state.safetensors",)

_claims: ContextVar[Mapping[str, Collection[Path]]] = ContextVar("claims")
"""The inputs of the run under way, by the real path of the folder that it has locked."""


class FolderInUseError(InputError):
    """Another run is writing there."""


@contextmanager
def claimed(folder: Path, command: str, inputs: Collection[Path] = ()) -> Iterator[None]:
    """Lock a folder for a whole run, and refuse it now if saving there could lose a file."""
    with locked(folder, inputs):
        declared = _declaration(command)
        if not declared.REPEATS:
            _refuse_kept(folder, [x.name for kept in declared.KEEPS for x in folder.glob(kept)])
        # A pattern with a wildcard names no file yet. Its files are checked when they are written.
        _files_in_the_way(folder, command, [*_OF_EVERY_RESULT, *declared.WRITES], {}, inputs)
        yield


def write_result(
    folder: Path, command: str, files: Mapping[str, Content], inputs: Collection[Path] = ()
) -> Path:
    """Write a result's files, in place of all that the command wrote there before."""
    _write(folder, command, files, _OF_EVERY_RESULT, inputs)
    return folder


def write_figures(folder: Path, command: str, files: Mapping[str, Content]) -> list[Path]:
    """Figures may lie beside a result, and beside the same figures in another format."""
    paths = [folder / name for name in files]
    if paths:
        _write(folder, f"save_figures of {command} as {paths[0].suffix[1:]}", files, (), ())
    return paths


@contextmanager
def locked(folder: Path, inputs: Collection[Path] = ()) -> Iterator[Collection[Path]]:
    """Gives the inputs, with those of an enclosing call. No empty folder is left behind.

    The lock is the operating system's, so it ends with the process even if that is killed.
    """
    from filelock import FileLock, Timeout

    place, claims = os.path.realpath(folder), _claims.get({})
    if place in claims:
        yield [*claims[place], *inputs]
        return
    lock_file = Path(place, _LOCK_FILE)
    lock = FileLock(lock_file, timeout=0)
    missing = [each for each in lock_file.parents if not os.path.lexists(each)]
    try:
        try:
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise FolderInUseError(
                f"Another run is writing to {folder}. Wait for it, or choose another folder."
            ) from None
        except (FileExistsError, NotADirectoryError):
            file = lock_file.parents[len(missing)]
            raise InputError(f"{file} is a file, so results cannot be written under it.") from None
        except OSError as error:
            raise InputError(f"{folder} cannot be written to: {error.strerror}.") from error
        token = _claims.set({**claims, place: inputs})
        try:
            yield inputs
        finally:
            _claims.reset(token)
            with suppress(OSError):
                lock_file.unlink()
            lock.release()
    finally:
        for each in missing:
            with suppress(OSError):  # unless it is empty
                each.rmdir()


def _write(
    folder: Path,
    author: str,
    files: Mapping[str, Content],
    reserved: Iterable[str],
    inputs: Collection[Path],
) -> None:
    """All files are made before any is touched, so a failure leaves the folder as it was."""
    with locked(folder, inputs) as all_inputs, _staging(folder) as staging:
        for name, content in files.items():
            write_atomically(staging / name, content)
        digests = {name: sha256_of(staging / name) for name in files}
        old = _files_in_the_way(folder, author, [*reserved, *files], digests, all_inputs)
        ledger = Ledger(folder)
        is_unrecorded = ledger.is_silent_on(author)
        outdated = [name for name in old if name not in _CHECKPOINTS]
        if is_unrecorded:
            _set_aside(folder, outdated)
        for name in outdated:
            (folder / name).unlink(missing_ok=True)
        # A user's file that happens to equal a new one is left alone, and stays the user's.
        new = [name for name in files if name in old or not (folder / name).exists()]
        ours = files if is_unrecorded else {*new, *ledger.files_of(author)}
        ledger.record(author, {name: digests[name] for name in files if name in ours})
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)


def _files_in_the_way(
    folder: Path,
    author: str,
    names: Iterable[str],
    new_digests: Mapping[str, str],
    inputs: Collection[Path],
) -> list[str]:
    """The files to be replaced or deleted. Raises an InputError if one of them must not be."""
    ledger, declared = Ledger(folder), _declaration(author)
    written, is_unrecorded = ledger.files_of(author), ledger.is_silent_on(author)
    wanted = dict.fromkeys([*names, *(declared.WRITES if is_unrecorded else written)])
    present = {name: _digest(folder / name) for name in wanted if os.path.lexists(folder / name)}
    old = [name for name, digest in present.items() if digest != new_digests.get(name)]

    kept = [name for name in present if any(fnmatch(name, each) for each in declared.KEEPS)]
    if declared.REPEATS:
        # Before the work there are no new files to compare.
        kept = [name for name in kept if name in old and new_digests]
    if set(old) - set(_OF_EVERY_RESULT):
        _refuse_kept(folder, kept)
    for name in old:
        path = folder / name
        if name in _CHECKPOINTS:
            continue
        if is_input(path, inputs, is_summary=name in _OF_EVERY_RESULT):
            problem = f"{path} is an input of this run, and would be replaced"
        elif present[name] == written.get(name) or (is_unrecorded and present[name]):
            continue
        elif name in written:
            problem = f"{path} was changed after seqaudit wrote it, and would be replaced"
        elif name == "result.json" and (earlier := command_of_result(folder)):
            problem = f"{folder} holds a result of `{earlier}`"
        else:
            problem = f"{path} was not written by `{author}`, and would be replaced"
        raise InputError(f"{problem}. Choose another folder.")
    return old


def _digest(path: Path) -> str:
    """Empty for a link, a folder or an unreadable file, none of which a command writes."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            return sha256_of(path)
    return ""


def _declaration(author: str) -> type[Options]:
    return options_of(author) if is_command(author) else Options


def _refuse_kept(folder: Path, kept: Collection[str]) -> None:
    if kept:
        what = "a model" if any(x.endswith(".safetensors") for x in kept) else min(kept)
        raise InputError(f"{folder} already holds {what}. Choose another folder, or delete it.")


def _set_aside(folder: Path, names: Collection[str]) -> None:
    """With no ledger to show that nobody edited these files, they are moved and not deleted."""
    if not names:
        return
    places = (folder / f"earlier-{number}" for number in count(1))
    aside = next(place for place in places if not os.path.lexists(place))
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(aside / name)
    warnings.warn(f"Moved to {aside}, from an earlier run: {', '.join(names)}.", stacklevel=2)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """What a killed run left there goes too."""
    try:
        yield folder / _STAGING_FOLDER
    finally:
        shutil.rmtree(folder / _STAGING_FOLDER, ignore_errors=True)
