"""A sentence with the subject, verb and object of each clause in another order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seqaudit.data.conllu import Token, Tree, TreeWord
from seqaudit.instruments.syntax.treebank.grammar import Parse, is_wh

ORDERS = ("svo", "sov", "vso", "vos", "osv", "ovs")

_SUBJECTS = ("nsubj", "csubj")
_OBJECTS = ("obj", "ccomp", "xcomp")
_ARGUMENTS = (*_SUBJECTS, *_OBJECTS)
_NOUN_PHRASE = ("det", "amod", "nummod", "case", "compound", "nmod", "acl", "appos", "flat")
_INSEPARABLE = ("fixed", "goeswith")


def reordered(tree: Tree, order: str) -> Tree:
    """The same words and arcs. A clause that is already in this order stays as it is."""
    parse = Parse(tree)
    line = list(range(len(tree.words)))
    place = list(line)
    for head in range(len(line)):
        parts = _parts(parse, head)
        wanted = [sorted(parts[part], key=place.__getitem__) for part in order if parts[part]]
        core = [at for part in wanted for at in part]
        if len(wanted) < 2 or _in_order(parse, head, parts, order):
            continue
        clause = sorted(parse.subtree(head), key=place.__getitem__)
        rest = set(clause) - set(core)
        pivot = max(parts["v"], key=lambda at: (at == head, parse.words[at].role == "cop", at))
        left = {
            at for top in parse.dependents[head] if top < pivot for at in parse.subtree(top)
        } & rest
        right = rest - left
        moved = [at for at in clause if at in left] + core + [at for at in clause if at in right]
        for slot, at in zip([place[at] for at in clause], moved, strict=True):
            line[slot], place[at] = at, slot
    return _in_line(tree, line, place)


def _in_order(parse: Parse, head: int, parts: Mapping[str, Sequence[int]], order: str) -> bool:
    """Judged by the clause's own words, since what hangs from them may be set apart."""
    own = {head, *parse.dependents[head]}
    tops = [at for part in order for at in sorted(parts[part]) if at in own]
    # "She picked it up" and "she turned the offer down" are as much SVO as "she left it".
    tops = [at for at in tops if at == head or parse.words[at].role in ("aux", "cop", *_ARGUMENTS)]
    return tops == sorted(tops)


def _parts(parse: Parse, head: int) -> dict[str, list[int]]:
    """The words of S, V and O. A copula is V, and its predicate stands where an object does."""
    words, begins = parse.words, _inner_clause(parse, head)
    copulas = [at for at in parse.under(head, "cop") if at >= begins]
    if words[head].upos not in ("VERB", "AUX") and not copulas:
        return {"s": [], "v": [], "o": []}
    is_verb = words[head].upos == "VERB" or not copulas
    own = [at for at in parse.dependents[head] if at >= begins]
    subjects, objects = (
        [at for at in own if words[at].role in roles and not _is_wh_phrase(parse, at)]
        for roles in (_SUBJECTS, _OBJECTS)
    )
    verbal = [at for at in own if _is_verbal(words[at], is_verb)]
    if is_verb:
        verbal += _adverbs(parse, head, [head, *verbal], subjects)
    elif _is_wh_phrase(parse, head):
        return {"s": [], "v": [], "o": []}
    else:
        objects += _predicate(parse, head, {*subjects, *objects, *verbal})

    def whole(tops: Sequence[int]) -> list[int]:
        return [at for top in tops for at in parse.subtree(top)]

    parts = {"s": whole(subjects), "v": whole(verbal), "o": whole(objects)}
    parts["v" if is_verb else "o"].append(head)
    return parts


def _inner_clause(parse: Parse, head: int) -> int:
    """Where it begins. In "the point is that dogs bark", "point" and "is" hang from "bark"."""
    outer = sum(parse.words[at].relation.endswith(":outer") for at in parse.dependents[head])
    copulas = [at for at in parse.under(head, "cop") if at < head][:outer]
    return copulas[-1] + 1 if copulas else 0


def _is_wh_phrase(parse: Parse, top: int) -> bool:
    words = parse.words
    for graded in (top, *parse.under(top, "amod")):  # "how big", "how many dogs"
        is_graded = words[graded].upos == "ADJ" and graded - 1 in parse.under(graded, "advmod")
        if is_graded and is_wh(words[graded - 1]):
            return True
    owners = [at for at in parse.under(top, "nmod") if words[at].relation == "nmod:poss"]
    return any(is_wh(words[at]) for at in (top, *parse.under(top, "det"), *owners))


def _is_verbal(word: TreeWord, of_verb: bool) -> bool:
    negation = word.role == "advmod" and (
        word.features.get("Polarity") == "Neg" or word.lemma in ("not", "never")
    )
    particle = word.relation == "compound:prt" or (word.role == "mark" and word.upos == "PART")
    inseparable = of_verb and word.role in (*_INSEPARABLE, "compound")
    return negation or particle or inseparable or word.role in ("aux", "cop", "neg", "expl")


def _adverbs(parse: Parse, head: int, verbal: Sequence[int], subjects: Sequence[int]) -> list[int]:
    """Those among the verb's words or next to them: "often" but not "however, ..."."""
    tops = sorted([head, *parse.dependents[head]])
    adverbs = {at for at in parse.under(head, "advmod") if not is_wh(parse.words[at])}
    first, last = tops.index(min(verbal)), tops.index(max(verbal))
    while first and tops[first - 1] in adverbs:
        first -= 1
    while last + 1 < len(tops) and tops[last + 1] in adverbs:
        last += 1
    return [at for at in tops[first : last + 1] if at in adverbs and at not in verbal]


def _predicate(parse: Parse, head: int, taken: set[int]) -> list[int]:
    """The dependents that belong to a copula's predicate, not to its clause."""
    free = [at for at in parse.dependents[head] if at not in taken]
    start = max((at for at in taken if at < head), default=-1)
    phrase = [at for at in parse.under(head, *_NOUN_PHRASE, *_INSEPARABLE) if at > start]
    first = start if start >= 0 else min([head, *phrase]) - 1
    return [at for at in free if first < at <= max([head, *phrase])]


def _in_line(tree: Tree, line: Sequence[int], place: Sequence[int]) -> Tree:
    if line == sorted(line):
        return tree
    words = tuple(
        word._replace(head=word.head and place[word.head - 1] + 1)
        for word in (tree.words[at] for at in line)
    )
    tokens = []
    for token in tree.tokens:
        slots = place[token.first : token.end]
        if slots != list(range(slots[0], slots[0] + len(slots))):
            tokens += [Token(words[slot].form, slot, slot + 1, True) for slot in slots]
        else:  # it stays joined to the next word only if that is the same word
            same_next = token.end < len(line) and place[token.end] == slots[-1] + 1
            spaced = token.space_after or not same_next
            tokens.append(Token(token.form, slots[0], slots[-1] + 1, spaced))
    return replace(tree, words=words, tokens=tuple(sorted(tokens, key=lambda token: token.first)))
