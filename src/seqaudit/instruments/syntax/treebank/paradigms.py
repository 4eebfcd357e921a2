"""A word's form in the other number, learned from the treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from os.path import commonprefix

from seqaudit.data.conllu import Tree, TreeWord
from seqaudit.instruments.syntax.treebank import languages
from seqaudit.instruments.syntax.treebank.grammar import (
    OTHER,
    is_finite,
    number_features,
    number_of,
)

_IRREGULAR_SPELLING = {"Typo", "Abbr", "Style", "Foreign"}
_NOT_IN_THE_FORM = {"Gender", "ExtPos"}
_OFTEN = 5  # A cell must be seen this often to show whether it has a single form.
_STRAY = 0.1  # a form with less than this share of a cell is taken for a slip of annotation
_ANALOGIES = 3  # This many pairs of forms must show a change of spelling before it is trusted.

_Cell = tuple[str, str, tuple[tuple[str, str], ...], str]


class Paradigms:
    """Attributes:
    by_analogy: Whether the features leave the form open. Basque's say nothing of tense, so *du*
        and *zuen* share a cell, and forms must be paired by their spelling.
    """

    def __init__(self, trees: Iterable[Tree]) -> None:
        self._forms: dict[_Cell, Counter[str]] = defaultdict(Counter)
        self._genders: dict[tuple[_Cell, str], set[str | None]] = defaultdict(set)
        verbal: set[_Cell] = set()
        for word in (word for tree in trees for word in tree.words if is_standard(word)):
            for feature in number_features(word):
                cell = _cell(word, feature)
                self._forms[cell][word.form.lower()] += 1
                self._genders[cell, word.form.lower()].update(_genders_of(word))
                if is_finite(word) and "Gender" not in word.features:
                    verbal.add(cell)
        common = [self._forms[cell] for cell in verbal if self._forms[cell].total() >= _OFTEN]
        mixed = sum(max(forms.values()) < 0.75 * forms.total() for forms in common)
        self.by_analogy = mixed > len(common) / 4
        self._partners = self._paired_by_analogy(verbal) if self.by_analogy else {}

    def other_form(
        self, word: TreeWord, feature: str = "Number", gender: str | None = None
    ) -> str | None:
        """In the word's capitalisation. `gender` is the argument's, which a plural may not show."""
        if not is_standard(word) or not number_of(word, feature):
            return None
        form, cell = word.form.lower(), _cell(word, feature)
        if self.by_analogy and is_finite(word):
            other = self._partners.get((cell, form))
        else:
            own = _genders_of(word)
            if gender not in own and None not in own:
                gender = own[0]
            other = self._commonest(cell, form, gender)
            other = languages.english_present(word, other)
        if other is None or other == form:
            return None
        if word.form.isupper() and len(word.form) > 1:
            return other.upper()
        return other.capitalize() if word.form[0].isupper() else other

    def _commonest(self, cell: _Cell, form: str, gender: str | None) -> str | None:
        own, opposite = self._usual(cell), _flipped(cell)
        for other in self._usual(opposite) if form in own else ():
            genders = self._genders[opposite, other]
            if None in genders or gender in genders:
                return None if other in own else other
        return None

    def _usual(self, cell: _Cell) -> list[str]:
        forms = self._forms.get(cell, Counter())
        return [form for form, n in forms.most_common() if n >= _STRAY * forms.total()]

    def _paired_by_analogy(self, cells: Iterable[_Cell]) -> dict[tuple[_Cell, str], str]:
        """Forms that are each other's nearest, and differ by a change that other pairs show."""
        nearest = {
            (cell, form): _nearest(form, self._forms.get(_flipped(cell), ()), cell[1])
            for cell in cells
            for form in self._forms[cell]
        }
        mutual = {
            (cell, form): other
            for (cell, form), other in nearest.items()
            if other and nearest.get((_flipped(cell), other)) == form
        }
        spelt = {(cell[1], cell[3], form, other) for (cell, form), other in mutual.items()}
        support = Counter((*kind, _change(form, other)) for *kind, form, other in spelt)
        return {
            (cell, form): other
            for (cell, form), other in mutual.items()
            if support[cell[1], cell[3], _change(form, other)] >= _ANALOGIES
        }


def is_standard(word: TreeWord) -> bool:
    """Not a typo, an abbreviation or a clitic such as *'s*."""
    regular = not _IRREGULAR_SPELLING & word.features.keys()
    return regular and word.form[0].isalpha() and word.form[-1] not in languages.APOSTROPHES


def _genders_of(word: TreeWord) -> Sequence[str | None]:
    """One form may serve several genders, as in `Gender=Fem,Masc`."""
    return word.features["Gender"].split(",") if "Gender" in word.features else [None]


def _cell(word: TreeWord, feature: str) -> _Cell:
    if word.xpos in ("VBZ", "VBP"):  # treebanks differ in whether these have a person
        return word.lemma, feature, (("Tense", "Pres"),), str(number_of(word))
    ignored = {feature, *_NOT_IN_THE_FORM}
    rest = [pair for pair in sorted(word.features.items()) if pair[0] not in ignored]
    kind = "VERB" if word.upos == "AUX" else word.upos
    return word.lemma, feature, (("", kind), *rest), str(number_of(word, feature))


def _flipped(cell: _Cell) -> _Cell:
    return (*cell[:3], OTHER[cell[3]])


def _nearest(form: str, forms: Iterable[str], feature: str) -> str | None:
    """None if two are equally near."""
    others = [other for other in forms if languages.same_clitics(form, other, feature)]
    likeness = {other: SequenceMatcher(None, form, other).ratio() for other in others}
    most = max(likeness.values(), default=0)
    best = [other for other in others if likeness[other] == most]
    return best[0] if len(best) == 1 else None


def _change(form: str, other: str) -> tuple[str, str]:
    """What is left of each when their common beginning and end are taken off."""
    start = len(commonprefix([form, other]))  # noqa: RUF071
    end = len(commonprefix([form[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    return form[start : len(form) - end], other[start : len(other) - end]
