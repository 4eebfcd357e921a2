"""An experiment's data where it can do with a part of its files, or use further ones."""

from collections.abc import Sequence
from pathlib import Path

from seqaudit.core.errors import InputError, listing
from seqaudit.data.downloads import PublicFile, files_under


def files_among(
    public: Sequence[PublicFile], given: Sequence[Path], also: Sequence[str] = ()
) -> dict[str, Path]:
    """Those among the given files and folders. Of namesakes, the published one is taken."""
    own, found = files_under(given), {}
    for name, file in {**{file.name: file for file in public}, **dict.fromkeys(also)}.items():
        namesakes = [path for path in own if path.name.removesuffix(".gz") == name]
        if len(namesakes) > 1 and file:
            namesakes = [path for path in namesakes if file.is_copied_in(path)][:1] or namesakes
        if len(namesakes) > 1:
            raise InputError(f"--data holds {listing(map(str, namesakes))}. Give just one of them.")
        if namesakes:
            found[name] = namesakes[0]
    if not found:
        names = [*(file.name for file in public), *also]
        raise InputError(f"--data holds none of the files {listing(names)}.")
    return found
