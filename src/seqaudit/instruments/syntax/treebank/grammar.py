"""What a tree says of number, of finite verbs and of their arguments. Positions count from 0."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seqaudit.data.conllu import Tree, TreeWord

SINGULAR, PLURAL = "Sing", "Plur"
OTHER = {SINGULAR: PLURAL, PLURAL: SINGULAR}
NUMBER_NAMES = {SINGULAR: "singular", PLURAL: "plural"}
ARGUMENTS = {"nsubj": "subject", "obj": "object", "iobj": "indirect object"}

_NUMBERS = {SINGULAR: SINGULAR, PLURAL: PLURAL, "Ptan": PLURAL, "Coll": SINGULAR}
_PENN_NUMBERS = {
    **dict.fromkeys(("NN", "NNP", "VBZ"), SINGULAR),
    **dict.fromkeys(("NNS", "NNPS", "VBP"), PLURAL),
}
_PENN_FINITE = ("VBZ", "VBP", "VBD", "MD")
_PENN_NOT_FINITE = ("VB", "VBG", "VBN")
_PENN_WH = ("WDT", "WP", "WP$", "WRB")
_CASE_LAYERS = {"Abs": "Number[abs]", "Erg": "Number[erg]", "Dat": "Number[dat]"}
_ROLE_LAYERS = {"nsubj": "Number[subj]", "obj": "Number[obj]", "iobj": "Number[io]"}
_NUMBER_FEATURES = ("Number", *_CASE_LAYERS.values(), *_ROLE_LAYERS.values())
_PERSONS = tuple(feature.replace("Number", "Person") for feature in _NUMBER_FEATURES)
_PHRASE_ENDS = ("amod", "det", "nummod")


class Agreement(NamedTuple):
    """A verb that agrees with an argument.

    Attributes:
        marker: The word that shows the argument's number: itself, or in Basque its phrase's last.
        feature: The verb's feature that repeats it: `Number`, or a layer such as `Number[erg]`.
    """

    argument: int
    marker: int
    verb: int
    feature: str


def number_of(word: TreeWord, feature: str = "Number") -> str | None:
    if feature == "Number" and word.xpos in ("VBZ", "VBP"):
        # This is the number of the form, so the verb of "I walk" counts as plural.
        return _PENN_NUMBERS[word.xpos]
    if feature in word.features or feature != "Number":
        return _NUMBERS.get(word.features.get(feature, ""))
    return _PENN_NUMBERS.get(word.xpos)


def number_features(word: TreeWord) -> list[str]:
    """Those of a verb that tell the number of an argument."""
    return [feature for feature in _NUMBER_FEATURES if number_of(word, feature)]


def is_finite(word: TreeWord) -> bool:
    """Treebanks show it in several ways: by a mood, a `VerbForm`, or only a tense or a person."""
    if word.upos not in ("VERB", "AUX"):
        return False
    if "Mood" in word.features or word.xpos in _PENN_FINITE:
        return True
    # A verb with a case is a verbal noun, though the Basque treebank calls some finite.
    if "Case" in word.features:
        return False
    match word.features.get("VerbForm"):
        case None:
            has_person = any(name in word.features for name in _PERSONS)
            return word.xpos not in _PENN_NOT_FINITE and (has_person or "Tense" in word.features)
        case "Part":  # Hebrew's present tense is a participle that is given a person.
            return "Person" in word.features
        case form:
            return form == "Fin"


def admits_third_person(word: TreeWord, feature: str = "Person") -> bool:
    """One form may serve several persons, as in `Person=1,2,3`."""
    return "3" in word.features.get(feature, "3").split(",")


def is_wh(word: TreeWord) -> bool:
    kinds = word.features.get("PronType", "").split(",")
    return "Rel" in kinds or "Int" in kinds or word.xpos in _PENN_WH


def is_relative_clause(word: TreeWord) -> bool:
    return word.relation.endswith("relcl") or word.relation == "rcmod"


class Parse:
    """A tree with its arcs indexed."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.words, self.dependents = tree, tree.words, tree.dependents()

    def under(self, head: int, *roles: str) -> list[int]:
        return [at for at in self.dependents[head] if self.words[at].role in roles]

    def subtree(self, head: int) -> list[int]:
        found = [head]
        for at in found:
            found += self.dependents[at]
        return found

    def marker(self, noun: int) -> int:
        """The word that is inflected for this noun's phrase."""
        if number_of(self.words[noun]) or "Case" in self.words[noun].features:
            return noun
        ends = [at for at in self.under(noun, *_PHRASE_ENDS) if "Case" in self.words[at].features]
        return ends[-1] if ends and ends[-1] > noun else noun

    def number(self, noun: int) -> str | None:
        return number_of(self.words[self.marker(noun)])

    def is_coordinated(self, noun: int) -> bool:
        return any(self.under(at, "conj") for at in (noun, self.marker(noun)))

    def finite_verb(self, argument: int) -> int | None:
        """The finite auxiliary or copula of the argument's head, or else that head."""
        head = (self.words[argument].head or 0) - 1
        if head < 0:
            return None
        finite = [at for at in self.under(head, "aux", "cop") if is_finite(self.words[at])]
        # In "the point is that dogs are mortal", both clauses hang from "mortal".
        outer = [at for at in self.dependents[head] if self.words[at].relation.endswith(":outer")]
        if argument in outer:
            return next(iter(finite[outer.index(argument) :]), None)
        finite = finite[len(outer) :]
        if is_finite(self.words[head]):
            finite.append(head)
        return next((at for at in finite if number_features(self.words[at])), None)

    def agreements(self) -> Iterator[Agreement]:
        for at, word in enumerate(self.words):
            if word.role in ARGUMENTS and (verb := self.finite_verb(at)) is not None:
                marker = self.marker(at)
                if feature := _agreeing(self.words[verb], word.role, self.words[marker].features):
                    yield Agreement(at, marker, verb, feature)


def _agreeing(verb: TreeWord, role: str, argument: Mapping[str, str]) -> str | None:
    candidates = [_CASE_LAYERS.get(argument.get("Case", "")), _ROLE_LAYERS[role]]
    if role == "nsubj":
        candidates.append("Number")
    return next((feature for feature in candidates if feature and number_of(verb, feature)), None)
