"""Basque sentences as examples: a masked verb's three numbers, and the suffixes of its nouns."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from seqaudit.commands.reproduce.support.treebanks import MASK, spelling_of
from seqaudit.commands.reproduce.support.word_networks import Example, Token
from seqaudit.data.conllu import Tree, TreeWord
from seqaudit.instruments.syntax.treebank.grammar import (
    PLURAL,
    SINGULAR,
    Parse,
    is_finite,
    number_of,
)

ARGUMENTS = {"Number[erg]": "ergative", "Number[abs]": "absolutive", "Number[dat]": "dative"}
NUMBERS = (None, SINGULAR, PLURAL)
SUFFIXES = ("", "a", "ak", "ek", "ari", "ei")

_NUCLEAR = {
    ("Abs", SINGULAR): "a",
    ("Abs", PLURAL): "ak",
    ("Erg", SINGULAR): "ak",
    ("Erg", PLURAL): "ek",
    ("Dat", SINGULAR): "ari",
    ("Dat", PLURAL): "ei",
}

View = Callable[[TreeWord], Token]


class Question(NamedTuple):
    """Attributes:
    subsets: The names of the easier or harder sets that it belongs to.
    """

    example: Example
    subsets: tuple[str, ...]


def agrees(word: TreeWord) -> bool:
    return is_finite(word) and any(number_of(word, layer) for layer in ARGUMENTS)


def _is_nuclear(word: TreeWord) -> bool:
    return word.features.get("Case") in ("Abs", "Erg", "Dat") and not agrees(word)


def suffix_of(word: TreeWord) -> str:
    """The suffix that its case and number call for, if it does end in that."""
    suffix = _NUCLEAR.get((word.features.get("Case", ""), str(number_of(word))), "")
    return suffix if _is_nuclear(word) and word.form.lower().endswith(suffix) else ""


def _stem(word: TreeWord) -> str:
    """The lemma if it can be, since *gauz* for *gauza* would betray that a suffix was cut off."""
    suffix, lemma = suffix_of(word), word.lemma.lower()
    cut = word.form.lower().removesuffix(suffix)
    return cut if suffix and cut not in (lemma[:-1], f"{lemma}r") else lemma


def _whole(word: TreeWord) -> Token:
    return spelling_of(word.form, word.lemma)


def _without_suffix(word: TreeWord) -> Token:
    return spelling_of(_stem(word), word.lemma) if _is_nuclear(word) else _whole(word)


def _with_number_for_case(word: TreeWord) -> Token:
    marks = [f"number {number_of(word)}"] if _is_nuclear(word) else []
    return *_without_suffix(word), *marks


VERB_VIEWS: Mapping[str, View] = {
    "whole words": _whole,
    "suffixes only": lambda word: (f"suffix {suffix_of(word)}",),
    "no suffixes": _without_suffix,
    "number without case": _with_number_for_case,
    "no lemmas or n-grams": lambda word: _whole(word)[:1],
}
SUFFIX_VIEWS = ("whole sentence", "verbs masked", "word alone")


def verb_questions(trees: Sequence[Tree], view: View) -> list[Question]:
    found = []
    for tree in trees:
        verbs = [at for at, word in enumerate(tree.words) if agrees(word)]
        tokens = list(map(view, tree.words))
        ambiguous = any(suffix_of(word) == "ak" for word in tree.words)
        subsets = _verb_count(verbs), "with -ak" if ambiguous else "without -ak"
        for at in verbs:
            labels = tuple(NUMBERS.index(number_of(tree.words[at], layer)) for layer in ARGUMENTS)
            masked = [*tokens[:at], MASK, *tokens[at + 1 :]]
            found.append(Question(Example(masked, at, labels), subsets))
    return found


def suffix_questions(trees: Sequence[Tree], view: str) -> list[Question]:
    """One for each noun or adjective that is bare or was stripped. All are stripped at once."""
    found = []
    for parse in map(Parse, trees):
        verbs = [at for at, word in enumerate(parse.words) if agrees(word)]
        if not verbs:
            continue
        asked = [at for at, word in enumerate(parse.words) if _may_have_suffix(word)]
        tokens = list(map(_whole, parse.words))
        for at in asked:
            tokens[at] = _without_suffix(parse.words[at])
        if view == "verbs masked":
            for at in verbs:
                tokens[at] = MASK
        own_verbs = {each.marker: each.verb for each in parse.agreements()}
        for at in asked:
            subsets = [_verb_count(verbs)]
            if at in own_verbs and len(verbs) > 1:
                nearest = abs(own_verbs[at] - at) == min(abs(verb - at) for verb in verbs)
                subsets.append("its verb is the nearest" if nearest else "another verb is nearer")
            labels = (SUFFIXES.index(suffix_of(parse.words[at])),)
            context = ([tokens[at]], 0) if view == "word alone" else (tokens, at)
            found.append(Question(Example(*context, labels), tuple(subsets)))
    return found


def _may_have_suffix(word: TreeWord) -> bool:
    is_bare = word.form.lower() == word.lemma.lower()
    return word.upos in ("NOUN", "ADJ") and (is_bare or bool(suffix_of(word)))


def _verb_count(verbs: Sequence[int]) -> str:
    return "one verb" if len(verbs) == 1 else "several verbs"
