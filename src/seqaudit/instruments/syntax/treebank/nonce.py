"""Nonce sentences (Gulordava et al. 2018): long agreements, with their content words redrawn."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from seqaudit.data.conllu import Tree, TreeWord
from seqaudit.instruments.syntax.treebank.grammar import Parse, admits_third_person, number_of
from seqaudit.instruments.syntax.treebank.items import Item, Items, Language, nouns_between
from seqaudit.instruments.syntax.treebank.paradigms import is_standard
from seqaudit.instruments.syntax.treebank.spelling import starts_with_vowel, with_words

_CONTENT = ("ADJ", "ADV", "NOUN", "NUM", "PROPN", "VERB")
_SHORTEST_ARC, _LONGEST_ARC = 4, 14
_FEWEST_OF_A_NUMBER = 6
_TARGET_DRAWS = 50


class _Arc(NamedTuple):
    parse: Parse
    cue: int
    target: int

    @property
    def numbers(self) -> tuple[str | None, str | None]:
        return number_of(self.parse.words[self.cue]), number_of(self.parse.words[self.target])


def nonce_items(
    trees: Sequence[Tree], *, copies: int = 9, known: Collection[str] | None = None, seed: int = 0
) -> Items:
    """Each original item and then its copies. `known` is a model's vocabulary, if it is closed."""
    language, rng = Language(trees), Random(seed)
    lexicon = _Lexicon(trees, language, known)
    items: list[Item] = []
    skipped: Counter[str] = Counter()
    seen: set[tuple[str, int]] = set()
    for construction, arcs in _constructions(trees).items():
        usual = _agreeing_numbers(arcs)
        for arc in arcs if usual else ():
            outcome = _original(arc, construction, language, known)
            if arc.numbers not in usual:
                skipped["its two numbers go together only once"] += 1
            elif isinstance(outcome, str):
                skipped[outcome] += 1
            elif (key := (outcome.tree.written()[0], arc.target)) in seen:
                skipped["the sentence repeats an earlier one"] += 1
            else:
                seen.add(key)
                item = replace(outcome, facts={"type": "original", "cluster": len(seen)})
                items += [item, *(lexicon.redrawn(item, n + 1, rng) for n in range(copies))]
    return Items(items, skipped, language.notes)


def _constructions(trees: Sequence[Tree]) -> dict[str, list[_Arc]]:
    """Long arcs with a number at both ends, by the parts of speech on their top level."""
    groups: dict[str, list[_Arc]] = defaultdict(list)
    for parse in map(Parse, trees):
        for at, word in enumerate(parse.words):
            head = (word.head or 0) - 1
            arc = _Arc(parse, min(at, head), max(at, head))
            if head < 0 or not _SHORTEST_ARC <= arc.target - arc.cue <= _LONGEST_ARC:
                continue
            inside = [(each.head or 0) - 1 for each in parse.words[arc.cue + 1 : arc.target]]
            if all(arc.numbers) and all(arc.cue <= parent <= arc.target for parent in inside):
                top = [n for n, parent in enumerate(inside, arc.cue + 1) if parent in (at, head)]
                tags = " ".join(parse.words[n].upos for n in (arc.cue, *top, arc.target))
                groups[f"{tags}, head {'first' if head < at else 'last'}"].append(arc)
    return dict(sorted(groups.items()))


def _agreeing_numbers(arcs: Sequence[_Arc]) -> set[tuple[str | None, str | None]]:
    """The two pairs of numbers, if each end's number determines the other's; else nothing."""
    counts = {pair: n for pair, n in Counter(arc.numbers for arc in arcs).items() if n > 1}
    one_to_one = len(counts) == len({a for a, _ in counts}) == len({b for _, b in counts}) == 2
    return set(counts) if one_to_one and min(counts.values()) >= _FEWEST_OF_A_NUMBER else set()


def _original(
    arc: _Arc, construction: str, language: Language, known: Collection[str] | None
) -> Item | str:
    parse, cue, target = arc
    word = parse.words[target]
    if not admits_third_person(word):
        return "the target is not in the third person"
    wrong = language.paradigms.other_form(word, gender=parse.words[cue].features.get("Gender"))
    if wrong is None:
        return "no other form of the target is known"
    if not language.spelling.allows(parse.tree, target, wrong):
        return "the other form would change a neighbouring word"
    needed = [wrong, *(each.form for each in parse.words[cue : target + 1])]
    if known is not None and not all(form in known for form in needed):
        return "a word is outside the vocabulary"
    between, relative = (
        nouns_between(parse, cue, target),
        language.relative_clause(parse, cue, target),
    )
    return Item(
        parse.tree, cue, target, str(arc.numbers[0]), wrong, between, relative, construction
    )


class _Lexicon:
    """Words seen twice or more, and with one part of speech only, by what they can stand for."""

    def __init__(
        self, trees: Sequence[Tree], language: Language, known: Collection[str] | None
    ) -> None:
        self._language = language
        tags: dict[str, Counter[str]] = defaultdict(Counter)
        for word in (word for tree in trees for word in tree.words):
            tags[word.form][word.upos] += 1
        slots: dict[object, dict[str, TreeWord]] = defaultdict(dict)
        for word in (word for tree in trees for _, word in _free_words(tree)):
            usable = is_standard(word) or word.upos == "NUM"
            if usable and len(tags[word.form]) == 1 and tags[word.form].total() > 1:
                slots[_slot(word)].setdefault(word.form, word)
        self._words = {
            slot: [word for form, word in sorted(words.items()) if known is None or form in known]
            for slot, words in slots.items()
        }
        self._known = known
        self._targets: dict[object, list[tuple[TreeWord, str]]] = {}

    def redrawn(self, item: Item, copy: int, rng: Random) -> Item:
        tree, changes, wrong = item.tree, {}, item.wrong_form
        for at, word in _free_words(tree):
            if at != item.target and (choices := self._words.get(_slot(word))):
                changes[at] = _in_place_of(word, rng.choice(choices))
        pairs = self._target_pairs(item)
        for drawn, other in rng.sample(pairs, min(len(pairs), _TARGET_DRAWS)):
            if all(
                self._language.spelling.allows(tree, item.target, x) for x in (drawn.form, other)
            ):
                changes[item.target], wrong = _in_place_of(tree.words[item.target], drawn), other
                break
        name = f"{tree.comments.get('sent_id', '')}-nonce{item.facts['cluster']}.{copy}"
        tree = replace(with_words(tree, changes), comments={"sent_id": name})
        return replace(item, tree=tree, wrong_form=wrong, facts={**item.facts, "type": "nonce"})

    def _target_pairs(self, item: Item) -> list[tuple[TreeWord, str]]:
        target = item.tree.words[item.target]
        if item.target not in dict(_free_words(item.tree)):
            return []
        gender = item.tree.words[item.cue].features.get("Gender")
        if (key := (_slot(target), gender)) not in self._targets:
            self._targets[key] = [
                (word, other)
                for word in self._words.get(_slot(target), ())
                if (other := self._language.paradigms.other_form(word, gender=gender))
                and (self._known is None or other in self._known)
            ]
        return self._targets[key]


def _free_words(tree: Tree) -> Iterator[tuple[int, TreeWord]]:
    """Content words that are tokens of their own. *Where* and *pas* are grammar, not content."""
    for token in tree.tokens:
        word = tree.words[token.first]
        grammatical = word.features.keys() & {"PronType", "Polarity", "ExtPos"}
        alone = token.end == token.first + 1 and word.role not in ("fixed", "goeswith")
        if alone and word.upos in _CONTENT and not grammatical:
            yield token.first, word


def _slot(word: TreeWord) -> object:
    shape = word.form[0].isupper(), starts_with_vowel(word.form), word.form[0] in "hH"
    return word.upos, tuple(sorted(word.features.items())), shape


def _in_place_of(word: TreeWord, drawn: TreeWord) -> TreeWord:
    return word._replace(form=drawn.form, lemma=drawn.lemma, xpos=drawn.xpos, misc="_")
