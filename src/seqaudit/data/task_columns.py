"""Which columns of a data set hold its texts, its candidate answers and its label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqaudit.core.errors import InputError, listing
from seqaudit.data.columns import LABEL_COLUMNS, TEXT_COLUMNS, first_of

MAX_FIELDS = 26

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
_LABELS = (
    *("gold_label", "gold label", "label", "correctlabelw0orw1", "entailment_judgment"),
    *("entailment_label", "gold", "labels", "answerkey", "answer", "is_duplicate", "quality"),
    *LABEL_COLUMNS,
)
_CATEGORIES = ("category", "heuristic", "genre", "condition")
_CHOICE = re.compile(
    r"(warrant|choice|option|ending|answer|candidate|alternative|sol)s?[ _-]?(\d+|[a-h])"
)

KNOWN_NAMES = (*(pair[1] for pair in _PAIRS), *TEXT_COLUMNS, *_CONTEXTS, *_LABELS)
"""A line with one of these is a header."""


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named. In a table with no header, names are numbers from 1.

    Attributes:
        usual_labels: Names to look for first, if the label's column was not named.
        kept_prefix: Columns whose names begin so are kept, though they have no role.
        reads_numbers: Whether a line of numbers is a text, and not a label and a text.
    """

    texts: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    label: str | None = None
    category: str | None = None
    usual_labels: tuple[str, ...] = ()
    kept_prefix: str | None = None
    reads_numbers: bool = False

    @property
    def names(self) -> list[str]:
        given = (*self.texts, *self.choices, self.label, self.category)
        return [name for name in given if name]


@dataclass(frozen=True)
class Roles:
    texts: tuple[str, ...]
    choices: tuple[str, ...]
    label: str | None
    category: str | None


def roles_by_name(columns: Sequence[str], wanted: Wanted, source: str) -> Roles | None:
    """None if no column is known to hold a text."""
    for name in wanted.names:
        if name not in columns and not (name in wanted.choices and f"{name} 0" in columns):
            raise InputError(f"{source} has no column {name!r}, only {listing(columns, 20)}.")
    free = [name for name in columns if name not in wanted.names]
    choices = _listed(wanted.choices, columns) or (() if len(wanted.texts) > 2 else _choices(free))
    if len(choices) == 1:
        raise InputError("--choice-column needs a column for each of two or more candidates.")
    if choices:
        texts = wanted.texts or tuple(name for name in _CONTEXTS if name in free)
    else:
        known = (*_PAIRS, *((name,) for name in TEXT_COLUMNS))
        texts = wanted.texts or next((names for names in known if set(names) <= set(free)), ())
    if not texts and not choices:
        return None
    if len(texts) + len(choices) > MAX_FIELDS:
        raise InputError(f"{source} has over {MAX_FIELDS} texts in a row, which is the limit.")
    label = wanted.label or first_of((*wanted.usual_labels, *_LABELS), free)
    category = next((name for name in _CATEGORIES if name in free and name != label), None)
    return Roles(texts, choices, label, wanted.category or category)


def roles_by_content(
    columns: Sequence[str], rows: Sequence[Sequence[str]], wanted: Wanted, source: str
) -> Roles:
    """Texts are the one or two columns of phrases, and the label the one with few values."""
    cells = {name: [row[at].strip() for row in rows] for at, name in enumerate(columns)}
    free = {name: values for name, values in cells.items() if name not in wanted.names}
    few = [name for name, values in free.items() if _are_labels(values)]
    phrases = [
        name
        for name, values in free.items()
        if name not in few and 2 * sum(len(value.split()) > 1 for value in values) > len(values)
    ]
    if not phrases and len(rest := [name for name in free if name not in few]) == 1:
        phrases = rest
    if not 1 <= len(phrases) <= 2 or (len(few) > 1 and not wanted.label):
        raise InputError(
            f"{source}: it is not clear which columns hold the texts and the label. Its first row "
            f"is {listing(cell[:30] for cell in rows[0])}. Give --text-column and --label-column, "
            "by name, or by number if there is no header."
        )
    return Roles(tuple(phrases), (), wanted.label or next(iter(few), None), wanted.category)


def _are_labels(values: Sequence[str]) -> bool:
    kinds = {value for value in values if value}
    are_short = all(len(kind) <= 30 and len(kind.split()) <= 2 for kind in kinds)
    return are_short and 0 < len(kinds) <= max(min(3, len(values) - 1), len(values) // 4)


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
