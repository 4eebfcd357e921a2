"""CoNLL-U treebanks, with both their syntactic words and the tokens that stand in the text."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from seqaudit.core.errors import InputError

_ID = re.compile(r"(\d{1,6})(?:([-.])(\d{1,6}))?")
_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_COLUMNS_LINE = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
# The second form has lost its tabs to an editor, and is recognised in order to be refused.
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
            text += " " * token.space_after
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
    if columns := _COLUMNS_LINE.match(text):
        text = "\n".join(_in_ten_columns(text, columns[1].upper().split(), source))
    trees = [_tree(block, source) for block in _blocks(text)]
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


def _in_ten_columns(text: str, names: Sequence[str], source: object) -> Iterator[str]:
    """CoNLL-U Plus names its columns in the first line. Those that it lacks are blank."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            yield "#" if _COLUMNS_LINE.match(line) else line
        elif len(fields := line.strip().split("\t")) == len(names) and {"ID", "FORM"} <= {*names}:
            named = dict(zip(names, fields, strict=True))
            yield "\t".join(named.get(name, "_") for name in _COLUMNS)
        else:
            raise InputError(
                f"{source}, line {number} needs a field for each of the {len(names)} names in "
                "global.columns, which must include ID and FORM."
            )


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    block: list[tuple[int, str]] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line := line.lstrip("\ufeff").strip(" \t"):  # joined files keep their byte-order marks
            block.append((number, line))
        elif block:
            yield block
            block = []


def _tree(block: Sequence[tuple[int, str]], source: object) -> Tree:
    words: list[TreeWord] = []
    tokens: list[Token] = []
    comments: dict[str, str] = {}
    references: list[tuple[int, int]] = []  # a word that must exist, and the line that says so
    for number, line in block:
        if line[0] == "#":
            key, equals, value = line[1:].partition("=")
            comments |= {key.strip(): value.strip()} if equals else {}
            continue
        fields, at = line.split("\t"), len(words)
        if len(fields) != 10 or not (named := _ID.fullmatch(fields[0])):
            raise InputError(
                f"{source}, line {number} is not CoNLL-U: a word's line has its number and nine "
                f"more fields, with tabs between them. This one is {line[:60]!r}."
            )
        if named[2] == ".":
            continue
        if int(named[1]) != at + 1:
            raise InputError(
                f"{source}, line {number}: word {named[1]} stands where word {at + 1} should. "
                "Sentences need an empty line between them."
            )
        _, form, lemma, upos, xpos, features, head, relation, _, other = map(sys.intern, fields)
        if not tokens or tokens[-1].end <= at:
            end = max(int(named[3] or 0), at + 1)
            tokens.append(Token(form, at, end, "SpaceAfter=No" not in other.split("|")))
            references.append((end, number))
        if named[2]:
            continue
        if not (head == "_" or head.isdecimal()) or not form:
            raise InputError(f"{source}, line {number} needs a form, and a number or _ as head.")
        if (values := _features(features)) is None:
            raise InputError(
                f"{source}, line {number}: the features are {features[:60]!r}, but must be _ or "
                "such as Case=Nom|Number=Sing."
            )
        parent = None if head == "_" else int(head[:9])
        words.append(TreeWord(form, lemma, upos, xpos, values, parent, relation, other))
        references.append((parent or 0, number))
    if beyond := [(word, number) for word, number in references if word > len(words)]:
        word, number = beyond[0]
        raise InputError(
            f"{source}, line {number} refers to word {word}, but the sentence has only "
            f"{len(words)}. The file may be cut short."
        )
    return Tree(tuple(words), tuple(tokens), comments, block[0][0])


@cache
def _features(field: str) -> Mapping[str, str] | None:
    pairs = [pair.partition("=") for pair in field.split("|") if pair not in ("_", "")]
    return {name: value for name, _, value in pairs} if all(map(all, pairs)) else None
