"""Which items Goldberg (2019) put to BERT, and in what form. Each data set had its own rules."""

import re
from dataclasses import replace

from seqaudit.data.pairs.pair import Pair

COPULA = "the verb is is/are"


def under_protocol(pair: Pair) -> Pair:
    """The pair as the protocol words it, with a `flaw` if it is left out."""
    if pair.origin == "gulordava":
        return _gulordava(pair)
    if pair.origin == "linzen":
        return _linzen(pair)
    return _marvin_linzen(pair) if pair.origin == "marvin-linzen" else pair


def has_copula(pair: Pair) -> bool:
    target = pair.target or pair.one_word
    return target is not None and pair.forms(target)[0].lower() in ("is", "are")


def _gulordava(pair: Pair) -> Pair:
    if has_copula(pair):
        return replace(pair, flaw=COPULA)
    assert pair.target is not None
    start, end = pair.target.good
    frame = pair.good[:start].lower(), pair.good[end:].lower()
    forms = pair.forms(pair.target)
    return Pair.around(frame, forms, pair.source, pair.line, pair.facts, pair.origin)


def _linzen(pair: Pair) -> Pair:
    attractors = pair.facts["attractors"]
    if not 1 <= int(attractors) <= 4:
        return replace(pair, flaw="the protocol takes items with 1 to 4 attractors")
    if pair.facts.get("intervening", attractors) != attractors:
        return replace(pair, flaw="the protocol takes items whose intervening nouns all attract")
    return pair


def _marvin_linzen(pair: Pair) -> Pair:
    good, bad = (text.removesuffix(".").rstrip() + " ." for text in (pair.good, pair.bad))
    facts = {**pair.facts}
    if "condition" in facts:
        facts["condition"] = re.sub(r"_(in)?anim$", "", facts["condition"])
    return replace(pair, good=good, bad=bad, facts=facts)
