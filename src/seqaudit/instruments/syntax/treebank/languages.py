"""The few facts about particular languages that their treebanks do not give.

English is known by its Penn tags, Basque by its layered features, and French by its lemmas.
"""

import re

from seqaudit.data.conllu import TreeWord
from seqaudit.instruments.syntax.treebank.grammar import PLURAL, Agreement, Parse

APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"

_ENGLISH_IRREGULAR = {"be": ("is", "are"), "have": ("has", "have")}
_COUNTERFACTUAL = ("if", "though", "unless", "whether", "wish", "suppose")
# "The staff is" and "the staff are" are both right, as are "une partie des gens est" and "sont".
_ENGLISH_COLLECTIVES = re.compile(
    "army|audience|band|board|cabinet|class|club|committee|company|council|couple|crew|crowd|data|"
    "family|gang|government|group|jury|majority|management|media|minority|pair|panel|party|"
    "personnel|public|rest|staff|team|"
    "aircraft|deer|fish|headquarters|means|offspring|series|sheep|species"  # one form for both
)
_QUANTITIES = re.compile(
    "assortment|bunch|half|handful|host|lot|number|percent|percentage|portion|proportion|quarter|"
    "range|set|third|total|variety|"
    "(diz|douz|quinz|vingt|trent|cent)aine|ensemble|foule|groupe|majorité|millier|million|"
    "minorité|moitié|multitude|nombre|partie|plupart|quart|reste|série|tiers|totalité"
)
_BASQUE_RIVALS = {"Number[abs]": "erg", "Number[erg]": "abs"}


def english_present(word: TreeWord, seen: str | None) -> str | None:
    """The other number of an English present tense, spelt by rule if the treebank lacks it."""
    if word.xpos not in ("VBZ", "VBP"):  # "bore" and "beared" differ, but not in number
        return seen if word.xpos != "VBD" or word.lemma == "be" else None
    lemma = word.lemma.lower()
    if lemma in _ENGLISH_IRREGULAR:
        forms = _ENGLISH_IRREGULAR[lemma]
    elif re.search(r"(s|x|z|ch|sh|[^aeiou]o)$", lemma):
        forms = f"{lemma}es", lemma
    else:
        forms = re.sub(r"(?<=[^aeiou])y$", "ie", lemma) + "s", lemma
    own, other = forms if word.xpos == "VBZ" else forms[::-1]
    if word.form.lower() != own:
        return None if lemma in _ENGLISH_IRREGULAR else seen
    return other if lemma in _ENGLISH_IRREGULAR else seen or other


def is_english_negation(word: TreeWord) -> bool:
    return bool(re.fullmatch(f"n[{APOSTROPHES}]?t", word.form.lower()))


def same_clitics(form: str, other: str, feature: str) -> bool:
    """Basque *bait-* and *-n* subordinate a verb, and its features do not record them."""
    if feature not in ("Number[abs]", "Number[erg]", "Number[dat]"):
        return True
    return (form[:3] == "bai", form[-1] == "n") == (other[:3] == "bai", other[-1] == "n")


def _is_collective(parse: Parse, noun: int) -> bool:
    word = parse.words[noun]
    if word.xpos.startswith("NN") and _ENGLISH_COLLECTIVES.fullmatch(word.form.lower()):
        return True
    counted = (at for at in parse.under(noun, "nmod") if at > noun)
    return bool(_QUANTITIES.fullmatch(word.form.lower())) and PLURAL in map(parse.number, counted)


def other_form_is_grammatical(parse: Parse, found: Agreement) -> bool:
    verb = parse.words[found.verb]
    if _is_collective(parse, found.argument):
        return True
    if verb.xpos == "VBD" and verb.form.lower() == "was":  # "if the dog were"
        return any(word.lemma in _COUNTERFACTUAL for word in parse.words[: found.verb])
    # Basque -ak is an ergative singular and an absolutive plural, and arguments can be left out.
    rival = _BASQUE_RIVALS.get(found.feature)
    if rival and parse.words[found.marker].form.lower().endswith("k"):
        taken = {other.feature for other in parse.agreements() if other.verb == found.verb}
        return (
            not parse.words[found.marker].form.lower().endswith("ek")
            and verb.features.get(f"Person[{rival}]") == "3"
            and verb.features.get(f"Number[{rival}]") == ("Sing" if rival == "erg" else "Plur")
            and f"Number[{rival}]" not in taken
        )
    return False
