"""The words of a sentence that a lexicon can replace, and what takes their place."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from seqaudit.data.lexicon import SYNONYMS, Entry, Lexicon
from seqaudit.instruments.stress.edits import WORD, Edit
from seqaudit.instruments.stress.english import (
    article_for,
    can_stand,
    capitalised,
    forms_of,
    inflected,
)

_LONGEST_PHRASE = 3  # words


class Reading(NamedTuple):
    """A written form as a form of one of an entry's words."""

    entry: Entry
    word: str
    tags: list[str]


class Substituter:
    def __init__(self, lexicon: Lexicon, kinds: Collection[str]) -> None:
        self._lexicon, self._longest = lexicon, 1
        self._readings: dict[str, list[Reading]] = defaultdict(list)
        self._lemmas: dict[str, str] = {}
        for entry in (entry for entry in lexicon.entries if entry.relation in kinds):
            never = {form.lower() for form in entry.never}
            for word in entry.words:
                self._longest = max(self._longest, word.count(" ") + 1)
                forms = forms_of(word, entry.part)
                for form in dict.fromkeys(forms.values()):
                    if form.lower() not in never:
                        tags = [tag for tag in forms if forms[tag] == form]
                        self._readings[form.lower()].append(Reading(entry, word, tags))
                        self._lemmas[form.lower()] = word.lower()

    def edits(self, text: str) -> list[Edit]:
        """Every substitution of one word or phrase."""
        is_cased = text != text.lower()
        present = {match[0].lower() for match in WORD.finditer(text)}
        found: list[Edit] = []
        for run in _runs(text):
            words, at = [match[0].lower() for match in run], 0
            while at < len(run):
                sizes = range(min(self._longest, len(run) - at), 0, -1)
                size = next((n for n in sizes if " ".join(words[at : at + n]) in self._readings), 0)
                if size and not self._is_in_a_phrase(words, at, at + size):
                    found += self._replace(run, words, at, at + size, is_cased, present)
                at += size or 1
        return list(dict.fromkeys(found))

    def _replace(
        self,
        run: list[re.Match[str]],
        words: list[str],
        first: int,
        last: int,
        is_cased: bool,
        present: set[str],
    ) -> Iterator[Edit]:
        text, start, end = run[0].string, run[first].start(), run[last - 1].end()
        old, opens = text[start:end], _opens_a_sentence(text, start)
        before, after = words[first - 1] if first else "", "".join(words[last : last + 1])
        shouts = old.isupper() and len(old) > 1
        for entry, word, tags in self._readings[" ".join(words[first:last])]:
            is_a_name = old[0].isupper() and not opens and not shouts
            if is_a_name if word[0].islower() else is_cased and old[0].islower():
                continue  # "Mr Brown" is no colour, and "china" no country
            if not can_stand(entry.part, before, after):
                continue
            for replacement in entry.replacements:
                new = replacement != word and inflected(replacement, entry.part, tags, before)
                if not new or new.lower() == old.lower():
                    continue
                if entry.relation != SYNONYMS and new.lower() in present:
                    continue  # "red and blue" must not become "blue and blue"
                if shouts and not word.isupper():
                    new = new.upper()
                elif old[0].isupper():
                    new = capitalised(new) if opens else new
                elif word[0].isupper():
                    new = new.lower()
                edit = Edit(start, end, new, entry.relation)
                has_article = self._lexicon.is_english and before in ("a", "an")
                yield _with_article(edit, run[first - 1]) if has_article else edit

    def _is_in_a_phrase(self, words: list[str], first: int, last: int) -> bool:
        own = " ".join(words[first:last])
        for start in range(max(0, last - _LONGEST_PHRASE), first + 1):
            for end in range(last, min(len(words), start + _LONGEST_PHRASE) + 1):
                for form in (own, self._lemmas[own]) if end - start > last - first else ():
                    phrase = " ".join([*words[start:first], form, *words[last:end]])
                    if not self._lexicon.phrases.isdisjoint((phrase, phrase.removesuffix("s"))):
                        return True
        return False


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Words with only spaces between them."""
    run: list[re.Match[str]] = []
    for match in WORD.finditer(text):
        if run and not text[run[-1].end() : match.start()].isspace():
            yield run
            run = []
        run.append(match)
    yield run


def _opens_a_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start].rstrip(" \n\"'\u201c\u2018(")
    return not before or (before[-1] in ".!?" and not re.search(r"\b(?:Mrs?|Ms|Dr|St)\.$", before))


def _with_article(edit: Edit, article: re.Match[str]) -> Edit:
    wanted = article_for(edit.new)
    if wanted == article[0].lower():
        return edit
    if article[0][0].isupper():
        wanted = wanted.upper() if edit.new.isupper() else capitalised(wanted)
    gap = article.string[article.end() : edit.start]
    return edit._replace(start=article.start(), new=wanted + gap + edit.new)
