"""Which columns of a data set hold its texts, its candidate answers and its label."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing

MAX_FIELDS = 26
_SMALL_ALPHABET = 20

TEXT_COLUMNS = (
    *("text", "sentence", "word", "sequence", "string", "input"),
    *("review", "tweet", "comment"),
)
LABEL_COLUMNS = (
    *("gold_label", "gold label", "label", "correctlabelw0orw1", "entailment_judgment"),
    *("entailment_label", "gold", "labels", "answerkey", "answer", "is_duplicate"),
    *("sentiment", "class", "target", "quality", "category"),
)
TAGS_COLUMN = "tags"

_PAIRS = (
    *(("premise", "hypothesis"), ("sentence1", "sentence2"), ("sentence_1", "sentence_2")),
    *(("sentence 1", "sentence 2"), ("sentence_a", "sentence_b"), ("sentence a", "sentence b")),
    *(("text_a", "text_b"), ("text1", "text2"), ("text", "text_pair"), ("text", "hypothesis")),
    *(("question1", "question2"), ("question", "sentence"), ("passage", "question")),
    *(("evidence", "claim"), ("#1 string", "#2 string"), ("context", "hypothesis")),
)
_CONTEXTS = (
    *("passage", "context", "ctx", "premise", "sent1", "sent2", "reason", "claim", "goal"),
    *("question", "prompt", "sentence", "text"),
)
_CATEGORIES = ("category", "heuristic", "genre", "condition")
_CHOICE = re.compile(
    r"(warrant|choice|option|ending|answer|candidate|alternative|sol)s?[ _-]?(\d+|[a-h])"
)
_ALWAYS_KEPT = ("split", TAGS_COLUMN, "labelled_by", "original", "answered", "suite_format")

KNOWN_NAMES = frozenset([*sum(_PAIRS, ()), *TEXT_COLUMNS, *_CONTEXTS, *LABEL_COLUMNS])
"""A line with one of these may be a header."""


@dataclass(frozen=True)
class Wanted:
    """What a command asks of the reader. Columns go by name in lower case, or by number from 1.

    Attributes:
        usual_labels: Names to look for first, if the label's column was not named.
        kept_prefix: Columns whose names begin so are kept, though they have no role.
        reads_numbers: Whether a line such as `1 0 1` is a text, and not a label and a text.
        one_text: Whether a row must be one text, and not a pair or a question with candidates.
        needs_strings: Whether a text that JSON or Python gives as a number, or not at all, is an
            error. The number 10 may once have been the word 0010.
        alphabet: That of the model, if known.
    """

    texts: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    label: str | None = None
    category: str | None = None
    usual_labels: tuple[str, ...] = ()
    kept_prefix: str | None = None
    reads_numbers: bool = False
    one_text: bool = False
    needs_strings: bool = False
    alphabet: Alphabet | None = None

    def __post_init__(self) -> None:
        _refuse_repeated(self.names)

    @property
    def names(self) -> list[str]:
        given = (*self.texts, *self.choices, self.label, self.category)
        return [name for name in given if name]

    @property
    def header_names(self) -> frozenset[str]:
        return KNOWN_NAMES | {name for name in self.names if not name.isdecimal()}

    @property
    def symbols(self) -> Collection[str]:
        return self.alphabet.positions if self.alphabet else ()

    def takes_literally(self, symbols: Iterable[str]) -> bool:
        """Whether these are part of a word, though they look like separators or labels.

        A small alphabet shows that. The alphabet of a natural language has such symbols anyway.
        """
        return len(self.symbols) <= _SMALL_ALPHABET and all(x in self.symbols for x in symbols)

    def kept(self, columns: Collection[str], roles: "Roles") -> list[str]:
        needed = (*roles.texts, *roles.choices, roles.label, roles.category, *_ALWAYS_KEPT)
        prefixes = () if self.kept_prefix is None else (self.kept_prefix,)
        return [name for name in columns if name in needed or (name and name.startswith(prefixes))]

    def lists_candidates(self, name: str) -> bool:
        """Whether a JSON list under this name stands for a column of each candidate."""
        return name in self.choices or bool(_CHOICE.fullmatch(f"{name} 0"))


@dataclass(frozen=True)
class Roles:
    texts: tuple[str, ...]
    choices: tuple[str, ...] = ()
    label: str | None = None
    category: str | None = None


def first_of(names: Sequence[str], columns: Collection[str]) -> str | None:
    return next((name for name in names if name in columns), None)


def names_in(line: str) -> list[str]:
    return [cell.strip(" \"'") for cell in re.split("[\t,;|]", line.lower())]


def roles_by_name(columns: Sequence[str], wanted: Wanted, source: str) -> Roles | None:
    """None if no column is known to hold a text."""

    def column(name: str) -> str:
        if name in columns or (name in wanted.choices and f"{name} 0" in columns):
            return name
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(columns):
            return columns[int(name) - 1]
        raise InputError(f"{source} has no column {name!r}, only {listing(columns, 20)}.")

    taken = list(map(column, wanted.names))
    _refuse_repeated(taken)  # one of them may be given by name, and one by number
    free = [name for name in columns if name not in taken]
    texts = tuple(map(column, wanted.texts))
    choices = _listed(tuple(map(column, wanted.choices)), columns)
    if not choices and len(texts) <= 2 and not wanted.one_text:
        choices = _choices(free)
    if len(choices) == 1:
        raise InputError("--choice-column needs a column for each of two or more candidates.")
    if choices:
        texts = texts or tuple(name for name in _CONTEXTS if name in free)
    else:
        singles = [(name,) for name in TEXT_COLUMNS]
        known = (*singles, *_PAIRS) if wanted.one_text else (*_PAIRS, *singles)
        texts = texts or next((names for names in known if set(names) <= set(free)), ())
    if not texts and not choices:
        return None
    if len(texts) + len(choices) > MAX_FIELDS:
        raise InputError(f"{source} has over {MAX_FIELDS} texts in a row, which is the limit.")
    label = first_of((*wanted.usual_labels, *LABEL_COLUMNS), free)
    label = column(wanted.label) if wanted.label else label
    category = next((name for name in _CATEGORIES if name in free and name != label), None)
    return Roles(texts, choices, label, column(wanted.category) if wanted.category else category)


def roles_by_content(sample: Mapping[str, Sequence[str]], wanted: Wanted) -> Roles | None:
    """Texts are the one or two columns of phrases, and the label the one with few values."""
    label = wanted.label or first_of((*wanted.usual_labels, *LABEL_COLUMNS), sample)
    if label and label not in sample:
        label = list(sample)[int(label) - 1]
    taken = (*wanted.names, label, "split")
    free = {name: cells for name, cells in sample.items() if name not in taken and any(cells)}
    few = [name for name, cells in free.items() if are_labels(cells) and len(sample) > 1]
    if not few and not label and len(free) > 1:  # In a short table, each label recurs less often.
        few = [name for name, cells in free.items() if are_labels(cells, rows_each=2)]
    rest = [name for name in free if name not in few]
    texts = [name for name in rest if are_phrases(free[name])]
    if not texts and len(rest) == 1:
        texts = rest
    if not 1 <= len(texts) <= 2 or (len(few) > 1 and not label):
        return None
    return Roles(tuple(texts), (), label or next(iter(few), None), wanted.category)


def are_labels(cells: Sequence[str], rows_each: int = 4) -> bool:
    kinds = {cell.strip() for cell in cells} - {""}
    are_short = all(len(kind) <= 30 and len(kind.split()) <= 2 for kind in kinds)
    return are_short and 0 < len(kinds) <= max(min(3, len(cells) - 1), len(cells) // rows_each)


def are_phrases(cells: Sequence[str]) -> bool:
    return 2 * sum(len(cell.split(None, 1)) > 1 for cell in cells) > len(cells)


def _refuse_repeated(names: Sequence[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The column {repeated[0]!r} is named twice. Each can have only one role.")


def _listed(names: tuple[str, ...], columns: Sequence[str]) -> tuple[str, ...]:
    """A JSON list of candidates has become a column for each."""
    if len(names) == 1 and names[0] not in columns:
        return tuple(name for name in columns if name.rpartition(" ")[0] == names[0])
    return names


def _choices(columns: Sequence[str]) -> tuple[str, ...]:
    matches = [match for name in columns if (match := _CHOICE.fullmatch(name))]
    stems = Counter(match[1] for match in matches).most_common(1)
    if not stems or stems[0][1] < 2:
        return ()
    alike = [match for match in matches if match[1] == stems[0][0]]
    return tuple(match[0] for match in sorted(alike, key=lambda match: match[2].zfill(9)))
