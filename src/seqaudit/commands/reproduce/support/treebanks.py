"""The treebanks that experiments train on, and their words as a network's input."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from seqaudit.core.errors import InputError, listing
from seqaudit.data.conllu import Tree
from seqaudit.data.downloads import PublicFile, files_under
from seqaudit.instruments.syntax.treebank.reading import read_trees

PARTS = ("train", "dev", "test")
MASK = ("<verb>",)

_LONGEST_GRAM = 5


def _published(path: str, prefix: str, credit: str, *hashes: str) -> tuple[PublicFile, ...]:
    home = f"https://raw.githubusercontent.com/UniversalDependencies/{path}"
    return tuple(
        PublicFile(name := f"{prefix}-ud-{part}.conllu", f"{home}/{name}", sha256, credit)
        for part, sha256 in zip(PARTS, hashes, strict=True)
    )


ENGLISH = _published(
    "UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb",
    "en_ewt",
    "UD English EWT 2.16, by Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning "
    "(2014) and later contributors; CC BY-SA 4.0.",
    "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
    "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
)
BASQUE = _published(
    "UD_Basque-BDT/566cfad714685124098936789ad453ea1d3b07d0",
    "eu",
    "UD Basque BDT 1.4, by Aranzabe, Atutxa, Bengoetxea, Diaz de Ilarraza, Goenaga, Gojenola and "
    "Uria; CC BY-NC-SA 3.0.",
    "81c60c6f03ce1171ae3f525de391c3b67609b30db9b79d7894c263c2f362dda6",
    "9425e5de7a673919f93122fe8ebd10127645464ba916ed94206246e21158662a",
    "c06b715d5e5fac5f814b2dd15c338a88943bcfb20b12a2dbb6717f230a7b81aa",
)


def find_treebank(published: Sequence[PublicFile], given: Sequence[Path]) -> dict[str, Path]:
    """The published files by their names, or else any one treebank as `train`, `dev` and `test`."""
    files = files_under(given)
    by_name = {path.name.removesuffix(".gz"): path for path in reversed(files)}
    if all(file.name in by_name for file in published):
        return {file.name: by_name[file.name] for file in published}
    found = {}
    for part in PARTS:
        own = [x for x in files if re.search(rf"(?<![a-z]){part}.*\.conll", x.name.lower())]
        if len(own) != 1:
            raise InputError(
                f"--data must hold one CoNLL-U file each with train, dev and test in its name, "
                f"such as {published[0].name}. For {part} it has "
                f"{listing([path.name for path in own]) if own else 'none'}."
            )
        found[part] = own[0]
    return found


def read_parts(published: Sequence[PublicFile], files: Mapping[str, Path]) -> list[list[Tree]]:
    named = zip(published, PARTS, strict=True)
    return [read_trees([files.get(file.name) or files[part]]) for file, part in named]


@lru_cache(maxsize=2**18)
def spelling_of(form: str, lemma: str = "") -> tuple[str, ...]:
    """The word, its lemma if one is given, and its character n-grams with both ends marked."""
    marked = f"<{form.lower()}>"
    grams = (
        marked[at : at + size]
        for size in range(1, _LONGEST_GRAM + 1)
        for at in range(len(marked) - size + 1)
    )
    lemmas = [f"lemma {lemma.lower()}"] if lemma else []
    return f"word {marked}", *lemmas, *dict.fromkeys(grams)
