"""CoNLL-U treebanks, with both their syntactic words and the tokens that stand in the text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import itemgetter
from sys import intern
from typing import Any, NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_id_value, parse_token_and_metadata

from seqaudit.core.errors import InputError

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_FIELDS = itemgetter(*_COLUMNS)
_BLANK_ROW: dict[str, Any] = dict.fromkeys(_COLUMNS, "_") | {"FEATS": {}}
_COLUMNS_LINE = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
# A line whose tabs an editor has turned into spaces matches too, so that its error names the cause.
_FIRST_WORD = re.compile(
    r"(1(-\d+)?|0\.1)((\t[^\t]+){5}\t(\d+|_)\t[^\t\d][^\t]*(\t[^\t]+){2}"
    r"|(?=.* _ )( +\S+){5} +(\d+|_)( +\S+){3})\s*"
)
_RENAMED = {
    "nsubjpass": "nsubj",
    "csubjpass": "csubj",
    "auxpass": "aux",
    "dobj": "obj",
    "name": "flat",
    "mwe": "fixed",
}


class TreeWord(NamedTuple):
    """A syntactic word. `head` counts from 1, is 0 at the root, and None if it is not given."""

    form: str
    lemma: str
    upos: str
    xpos: str
    features: Mapping[str, str]
    head: int | None
    relation: str
    misc: str = "_"

    @property
    def role(self) -> str:
        """The relation without its subtype, under the name it has in version 2 of UD."""
        role = self.relation.partition(":")[0]
        return _RENAMED.get(role, role)


class Token(NamedTuple):
    """What is written for `words[first:end]`: French *du* for *de* and *le*."""

    form: str
    first: int
    end: int
    space_after: bool


@dataclass(frozen=True)
class Tree:
    """Attributes:
    comments: Those of the form `# key = value`.
    line: Where the sentence begins in its file.
    """

    words: tuple[TreeWord, ...]
    tokens: tuple[Token, ...]
    comments: Mapping[str, str]
    line: int

    def written(self) -> tuple[str, tuple[tuple[int, int], ...]]:
        """The text, and the characters of each word. The words of a fused token share it."""
        text = ""
        spans: list[tuple[int, int]] = []
        for token in self.tokens:
            forms = [word.form for word in self.words[token.first : token.end]]
            if "".join(forms) == token.form:
                for form in forms:
                    spans.append((len(text), len(text) + len(form)))
                    text += form
            else:
                spans += [(len(text), len(text) + len(token.form))] * len(forms)
                text += token.form
            if token.space_after:
                text += " "
        return text.rstrip(" "), tuple(spans)

    def children(self, head: int) -> list[TreeWord]:
        return [word for word in self.words if word.head == head]

    def dependents(self) -> list[list[int]]:
        """For each word, the positions of its dependents. Positions count from 0."""
        found: list[list[int]] = [[] for _ in self.words]
        for at, word in enumerate(self.words):
            if word.head:
                found[word.head - 1].append(at)
        return found

    def depths(self) -> list[int] | None:
        """The arcs from the root to each word. None if heads are missing or form a cycle."""
        depths = []
        for word in self.words:
            depth, head = 0, word.head
            while head and depth < len(self.words):
                depth, head = depth + 1, self.words[head - 1].head
            if head != 0:
                return None
            depths.append(depth)
        return depths


def looks_like_conllu(text: str) -> bool:
    lines = (line for line in text.split("\n", 200)[:200] if line.strip() and line[0] != "#")
    return bool(_COLUMNS_LINE.match(text) or _FIRST_WORD.fullmatch(next(lines, "")[:5000]))


def parse_conllu(text: str, source: object) -> list[Tree]:
    """Empty nodes (`8.1`) belong to the enhanced graph, and are left out."""
    named = _COLUMNS_LINE.match(text)  # CoNLL-U Plus names its own columns.
    columns = tuple(named[1].upper().split()) if named else _COLUMNS
    trees = [_tree(lines, first, columns, source) for first, lines in _blocks(text)]
    if not (found := [tree for tree in trees if tree.words]):
        raise InputError(f"{source} holds no sentences.")
    return found


def format_conllu(trees: Iterable[Tree]) -> str:
    """With `# text` and `SpaceAfter` taken from the tokens, and no enhanced graph."""
    return "".join(f"{line}\n" for tree in trees for line in (*_lines(tree), ""))


def _lines(tree: Tree) -> Iterator[str]:
    for key, value in {**tree.comments, "text": tree.written()[0]}.items():
        yield f"# {key} = {value}"
    for token in tree.tokens:
        spacing = [] if token.space_after else ["SpaceAfter=No"]
        if token.end - token.first > 1:
            blanks = "\t_" * 7
            yield f"{token.first + 1}-{token.end}\t{token.form}{blanks}\t{''.join(spacing) or '_'}"
            spacing = []
        for number, word in enumerate(tree.words[token.first : token.end], token.first + 1):
            names = sorted(word.features, key=str.lower)
            features = "|".join(f"{name}={word.features[name]}" for name in names)
            head = "" if word.head is None else str(word.head)
            misc = [x for x in word.misc.split("|") if x != "_" and not x.startswith("SpaceAfter=")]
            fields = (*word[:4], features, head, word.relation, "", "|".join(misc + spacing))
            yield "\t".join([str(number), *(field or "_" for field in fields)])


def _blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of each sentence, after the number of the first, which the library forgets."""
    block: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line := line.lstrip("\ufeff").strip():  # Joined files keep their byte-order marks.
            block.append(line)
        elif block:
            yield number - len(block), block
            block = []


def _tree(lines: list[str], first: int, columns: tuple[str, ...], source: object) -> Tree:
    numbers = [number for number, line in enumerate(lines, first) if line[0] != "#"]
    tabs = len(columns) - 1 if "ID" in columns and "FORM" in columns else None
    for number in numbers:  # The library would accept a row that is too short or too long.
        if lines[number - first].count("\t") != tabs:
            raise _not_a_row(lines[number - first], columns, f"{source}, line {number}")
    sentence = parse_token_and_metadata("\n".join(lines), columns, _PARSERS)
    rows = sentence if columns is _COLUMNS else [_BLANK_ROW | row for row in sentence]

    words: list[TreeWord] = []
    tokens: list[Token] = []
    references: list[tuple[int, int]] = []  # a word that must exist, and the line that says so
    for number, row in zip(numbers, rows, strict=True):
        own, form, lemma, upos, xpos, features, head, relation, _, misc = _FIELDS(row)
        if own is None:
            raise _not_a_row(lines[number - first], _COLUMNS, f"{source}, line {number}")
        (start, mark, last), at = own, len(words)
        if mark == ".":
            continue
        if start != at + 1:
            raise InputError(
                f"{source}, line {number}: word {start} stands where word {at + 1} should. "
                "Sentences need an empty line between them."
            )
        form, misc = intern(form), intern(misc)
        if not tokens or tokens[-1].end <= at:
            tokens.append(Token(form, at, last, "SpaceAfter=No" not in misc.split("|")))
        if mark == "-":
            references.append((last, number))
            continue
        if not (head == "_" or head.isdecimal()) or not form:
            raise InputError(f"{source}, line {number} needs a form, and a number or _ as head.")
        if isinstance(features, str):
            raise InputError(
                f"{source}, line {number}: the features are {features[:60]!r}, but must be _ or "
                "such as Case=Nom|Number=Sing."
            )
        parent = None if head == "_" else int(head[:9])
        lemma, upos, xpos, relation = intern(lemma), intern(upos), intern(xpos), intern(relation)
        words.append(TreeWord(form, lemma, upos, xpos, features, parent, relation, misc))
        references.append((parent or 0, number))
    if beyond := [(word, number) for word, number in references if word > len(words)]:
        word, number = beyond[0]
        raise InputError(
            f"{source}, line {number} refers to word {word}, but the sentence has only "
            f"{len(words)}. The file may be cut short."
        )
    comments = {k: v for k, v in sentence.metadata.items() if v and k != "global.columns"}
    return Tree(tuple(words), tuple(tokens), comments, first)


def _not_a_row(line: str, columns: Sequence[str], place: str) -> InputError:
    if columns is not _COLUMNS:
        return InputError(
            f"{place} needs a field for each of the {len(columns)} names in global.columns, which "
            "must include ID and FORM."
        )
    return InputError(
        f"{place} is not CoNLL-U: a word's line has its number and nine more fields, with tabs "
        f"between them. This one is {line[:60]!r}."
    )


@lru_cache(4096)
def _identity(field: str) -> tuple[int, str, int] | None:
    """`3` as (3, "", 3) and `3-4` as (3, "-", 4). None if the field is not an ID."""
    try:
        found = parse_id_value(field)
    except (ParseException, ValueError):
        return None
    return (found, "", found) if isinstance(found, int) else found


@cache
def _features(field: str) -> Mapping[str, str] | str:
    """The field comes back as it is if a feature in it has no value."""
    found = parse_dict_value(field) or {}
    return field if "" in found.values() else {k: v for k, v in found.items() if v}


# The library's own parsers go by names in lower case, so the other fields stay text.
_PARSERS: dict[str, Any] = {
    "ID": lambda fields, at: _identity(fields[at]),
    "FEATS": lambda fields, at: _features(fields[at]),
}
