"""Putting other words into a sentence without spoiling its spelling."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace

from seqaudit.data.conllu import Tree, TreeWord
from seqaudit.instruments.syntax.treebank.languages import APOSTROPHES, is_english_negation

_VOWELS = "aeiouæœø"


def starts_with_vowel(form: str) -> bool:
    return unicodedata.normalize("NFD", form[0].lower())[0] in _VOWELS


class Spelling:
    """Knows which words of a language elide before a vowel, as French *ne* does."""

    def __init__(self, trees: Iterable[Tree]) -> None:
        self._eliding = {
            (word.lemma, word.upos)
            for tree in trees
            for word in tree.words
            if word.form[-1] in APOSTROPHES and word.form[0].isalpha() and word.upos != "NOUN"
        }

    def allows(self, tree: Tree, at: int, form: str) -> bool:
        """Whether `form` can stand for word `at`, with the words around it as they are."""
        word = tree.words[at]
        if at and (tree.words[at - 1].lemma, tree.words[at - 1].upos) in self._eliding:
            before_h = "h" in (form[0].lower(), word.form[0].lower())  # mute or not
            if starts_with_vowel(form) != starts_with_vowel(word.form) or (
                before_h and form[:3].lower() != word.form[:3].lower()
            ):
                return False
        token = next(token for token in tree.tokens if token.end > at)
        following = tree.words[at + 1] if at + 1 < len(tree.words) else None
        if token.first != at:
            return False
        if following is None or (token.end == at + 1 and token.space_after):
            return True
        if token.end == at + 1 and following.upos == "PUNCT":
            return True
        joined = "".join(each.form for each in tree.words[at : token.end]) == token.form
        return joined and is_english_negation(following)


def with_words(tree: Tree, changes: Mapping[int, TreeWord]) -> Tree:
    words = tuple(changes.get(at, word) for at, word in enumerate(tree.words))
    tokens = tuple(
        token._replace(form="".join(word.form for word in words[token.first : token.end]))
        if any(at in changes for at in range(token.first, token.end))
        else token
        for token in tree.tokens
    )
    return replace(tree, words=words, tokens=tokens)
