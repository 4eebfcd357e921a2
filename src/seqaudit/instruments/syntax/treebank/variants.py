"""Synthetic languages (Ravfogel, Goldberg and Linzen 2019): new agreement, case and word order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from seqaudit.data.conllu import Token, Tree, TreeWord
from seqaudit.instruments.syntax.treebank.choices import Case, Marking, Order
from seqaudit.instruments.syntax.treebank.grammar import PLURAL, Parse, is_finite, number_features
from seqaudit.instruments.syntax.treebank.word_order import ORDERS, reordered

LAYERS = {"nsubj": "Number[subj]", "obj": "Number[obj]", "iobj": "Number[io]"}

_AGENT, _PATIENT, _RECIPIENT = ("kar", "kon"), ("kin", "ker"), ("kan", "kre")
# Singular and plural suffixes of a transitive subject, an intransitive one, and the two objects.
_SUFFIXES: Mapping[str, Sequence[tuple[str, str]]] = {
    "nominative": (_AGENT, _AGENT, _PATIENT, _RECIPIENT),
    "ergative": (_AGENT, _PATIENT, _PATIENT, _RECIPIENT),
    "nominative-syncretic": (_AGENT, _AGENT, ("kin", "kar"), _RECIPIENT),
    "ergative-syncretic": (("ker", "kon"), _PATIENT, _PATIENT, _RECIPIENT),
    "number": (_PATIENT,) * 4,
}


@dataclass(frozen=True)
class Variant:
    order: Order = "original"
    agreement: Marking = "original"
    case: Case = "none"

    def of(self, trees: Sequence[Tree], seed: int = 0) -> list[Tree]:
        rng = Random(seed)
        return [self._rewritten(tree, rng) for tree in trees]

    def _rewritten(self, tree: Tree, rng: Random) -> Tree:
        if self.agreement != "original" or self.case != "none":
            tree = _respelt(tree, self._marked(Parse(tree)))
        if self.order == "original":
            return tree
        order = rng.choice(ORDERS) if self.order == "free" else self.order
        tree = reordered(tree, order)
        return replace(tree, comments={**tree.comments, "order": order})

    def _marked(self, parse: Parse) -> list[TreeWord]:
        words = list(parse.words)
        if self.agreement != "original":
            words = [_without_agreement(word) if is_finite(word) else word for word in words]
        agreeing = {"subject": ("nsubj",), "polypersonal": tuple(LAYERS)}.get(self.agreement, ())
        table = _SUFFIXES["nominative" if self.case == "none" else self.case]
        for head, word in enumerate(parse.words):
            if (verb := verb_of(parse, head)) is None:
                continue
            slots = {"nsubj": 0 if parse.under(head, "obj") else 1, "obj": 2, "iobj": 3}
            suffixes, layers = [], {}
            for role, (at, number) in arguments_of(parse, head).items():
                if number is None:
                    continue
                singular, plural = table[slots[role]]
                suffix = plural if number == PLURAL else singular
                if self.case != "none":
                    words[at] = words[at]._replace(form=_stem(words[at], number) + suffix)
                if role in agreeing and word.role != "xcomp":
                    suffixes.append(suffix)
                    layers[LAYERS[role]] = number
            form, features = words[verb].form + "".join(sorted(suffixes)), words[verb].features
            words[verb] = words[verb]._replace(form=form, features={**features, **layers})
        return words


def verb_of(parse: Parse, head: int) -> int | None:
    """The word that takes this clause's suffixes: its verb, or else its copula."""
    copulas = parse.under(head, "cop")
    if parse.words[head].upos == "VERB" or (parse.words[head].upos == "AUX" and not copulas):
        return head
    return copulas[-1] if copulas else None


def arguments_of(parse: Parse, head: int) -> dict[str, tuple[int, str | None]]:
    """By role, each argument's position and its number. That of a coordination is unknown."""
    found = {}
    for at in parse.under(head, *LAYERS):
        word = parse.words[at]
        if not word.relation.endswith(":outer"):
            known = word.upos not in ("VERB", "AUX") and not parse.is_coordinated(at)
            found[word.role] = at, parse.number(at) if known else None
    return found


def _like(word: TreeWord, form: str) -> str:
    if form in ("", "_"):
        return word.form
    if word.form.isupper() and len(word.form) > 1:
        return form.upper()
    return form[0].upper() + form[1:] if word.form[0].isupper() else form


def _stem(word: TreeWord, number: str) -> str:
    """A noun without its own plural ending, which would undo a syncretic suffix."""
    inflected = number == PLURAL or "Case" in word.features
    return _like(word, word.lemma) if word.upos in ("NOUN", "PROPN") and inflected else word.form


def _without_agreement(word: TreeWord) -> TreeWord:
    if word.xpos == "VBD":  # in English only "be" shows number in the past
        form = "was" if word.lemma == "be" else word.form
    else:
        form = word.lemma if number_features(word) else word.form
    features = {k: v for k, v in word.features.items() if not k.startswith(("Number", "Person"))}
    xpos = "VB" if word.xpos in ("VBZ", "VBP") else word.xpos
    return word._replace(form=_like(word, form), xpos=xpos, features=features)


def _respelt(tree: Tree, words: Sequence[TreeWord]) -> Tree:
    """A changed word stands apart: "it's" becomes "it bekar"."""
    changed = [new.form != old.form for new, old in zip(words, tree.words, strict=True)]
    tokens = []
    for token in tree.tokens:
        inside, after = range(token.first, token.end), token.end
        touches = changed[after - 1] or (after < len(words) and changed[after])
        punctuated = "PUNCT" in (word.upos for word in words[after - 1 : after + 1])
        spaced = token.space_after or (touches and not punctuated)
        if any(changed[at] for at in inside):
            tokens += [Token(words[at].form, at, at + 1, spaced or at + 1 < after) for at in inside]
        else:
            tokens.append(token._replace(space_after=spaced))
    return replace(tree, words=tuple(words), tokens=tuple(tokens))
