"""Tables of words that can stand in for each other: the bundled English one, or a user's."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, read_text
from seqaudit.data.tables import parse_table

BUNDLED = Path(__file__).parents[1] / "bundled" / "lexicon"
SYNONYMS, ANTONYMS = "synonyms", "antonyms"
MAX_WORDS = 200_000
MAX_WORDS_IN_A_ROW = 1000

_PARTS = ("noun", "verb", "adjective", "adverb", "modifier", "")
_SHORT = {"n": "noun", "v": "verb", "adj": "adjective", "adv": "adverb"}
_SINGULARS = {"synonym": SYNONYMS, "antonym": ANTONYMS}
_COLUMNS = ("relation", "pos", "words", "replacements", "never")


@dataclass(frozen=True)
class Entry:
    """Attributes:
    relation: `SYNONYMS`, `ANTONYMS`, or the name of a category whose members exclude each other.
    part: A part of speech, whose forms are replaced too; `modifier`, for words that are replaced
        only before a noun; or empty, for words that are replaced as they are written.
    never: Forms of `words` that are too ambiguous to replace.
    """

    relation: str
    part: str
    words: tuple[str, ...]
    replacements: tuple[str, ...]
    never: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lexicon:
    """Attributes:
    phrases: Such as "hot dog", whose words are not replaced one by one.
    is_english: Whether the rules for "a" and "an" apply.
    """

    entries: list[Entry]
    phrases: frozenset[str] = frozenset()
    is_english: bool = True


@cache
def bundled_lexicon() -> Lexicon:
    entries = read_lexicon(BUNDLED / "wordnet.tsv.gz") + read_lexicon(BUNDLED / "categories.tsv")
    return Lexicon(entries, frozenset(read_text(BUNDLED / "phrases.txt.gz").splitlines()))


def open_lexicon(path: PathLike | None) -> Lexicon:
    """A user's lexicon is English if it names parts of speech, which only English has forms for."""
    if path is None:
        return bundled_lexicon()
    entries = read_lexicon(path)
    return Lexicon(entries, is_english=any(entry.part for entry in entries))


def read_lexicon(path: PathLike) -> list[Entry]:
    table = parse_table(read_text(path), ["relation"], path)
    if table is None or "words" not in table.columns or not table.rows:
        raise InputError(
            f"{path} must be a table with the columns 'relation' and 'words', and rows such as "
            "'synonyms' and 'couch, sofa'."
        )
    entries, size = [], 0
    for line, cells in table.rows:
        named = dict(zip(table.columns, cells, strict=True))
        entries.append(_entry([named.get(name, "") for name in _COLUMNS], f"{path}, line {line}"))
        size += len(entries[-1].words)
        if size > MAX_WORDS:
            raise InputError(f"{path} is over the limit of {MAX_WORDS:,} words.")
    return entries


def _entry(cells: list[str], place: str) -> Entry:
    relation, part = (cell.strip().lower() for cell in cells[:2])
    words, replacements, never = map(_listed, cells[2:])
    if (part := _SHORT.get(part, part)) not in _PARTS:
        raise InputError(f"{place}: pos is {part!r}, but must be empty or {listing(_PARTS[:-1])}.")
    if not relation or not words or len({*words, *replacements}) < 2:
        raise InputError(f"{place} needs a relation, and two or more words with commas between.")
    if len(words) + len(replacements) > MAX_WORDS_IN_A_ROW:
        raise InputError(f"{place} is over the limit of {MAX_WORDS_IN_A_ROW:,} words in a row.")
    return Entry(_SINGULARS.get(relation, relation), part, words, replacements or words, never)


def _listed(cell: str) -> tuple[str, ...]:
    composed = unicodedata.normalize("NFC", cell)
    words = (" ".join(word.split()) for word in re.split("[,;|]", composed))
    return tuple(dict.fromkeys(filter(None, words)))
