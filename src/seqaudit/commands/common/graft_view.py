"""What a report says of a graft."""

import math
from collections.abc import Mapping

from seqaudit.instruments.proof.graft.outcome import GraftFacts
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Inline, Section, Table, Text

_MOST_NAMED = 3
_GROUPS = {
    "given": "Your words",
    "near misses": "Near misses",
    "uniform": "Random words",
    "long": "Very long words",
}


def graft_sentences(graft: GraftFacts) -> list[str]:
    sizes = {each.part: f"from {each.before:,} to {each.after:,}" for each in graft.sizes}
    units = phrases.count(graft.units, "unit")
    grew = f"Each recurrent layer grew by {units}"
    if layer := sizes.get("units of the recurrent layer"):
        grew = f"The recurrent layer grew by {units}, {layer}"
    if embedding := sizes.get("width of the embedding"):
        grew += f", and the embedding's width {embedding}"
    sentences = [f"{grew}."]
    if graft.largest_drift is not None:
        words = phrases.count(sum(each.words for each in graft.drift), "other word")
        sentences.append(f"On {words}, no logit moved by more than {_size(graft.largest_drift)}.")
    if graft.read_alike:
        sentences.append(
            f"The model {graft.read_alike}, so a word that it reads exactly like a grafted one "
            "cannot be told apart, and gets the same answer."
        )
    return sentences


def left_out_sentences(reasons: Mapping[str, str]) -> list[str]:
    """`reasons` are by the name of a property."""
    if len(reasons) > _MOST_NAMED:
        return [f"{len(reasons):,} other properties cannot be grafted, and were only judged."]
    return [f"“{name}” was judged but not grafted, since {why}." for name, why in reasons.items()]


def graft_section(graft: GraftFacts | None) -> Section:
    if graft is None:
        return Section("The graft", [])
    how = (
        f"The new units run an automaton of {phrases.count(graft.states, 'state')}, and neither "
        f"read the old units nor feed them. On its words they add {graft.vote:,.1f} to the wanted "
        "logit and take as much from the others, which outweighs the old head on any word. "
        "Elsewhere they add nothing, so a near miss gets the answer that it got before."
    )
    sizes: list[list[Inline]] = [
        [each.part.capitalize(), f"{each.before:,}", f"{each.after:,}"] for each in graft.sizes
    ]
    drift: list[list[Inline]] = [
        [_GROUPS[each.group], f"{each.words:,}", f"{each.longest:,}", _size(each.largest)]
        for each in graft.drift
    ]
    tables = [Table(["Size", "Before", "After"], sizes)]
    if drift:
        tables.append(Table(["Other words", "Tried", "Longest", "Largest move of a logit"], drift))
    return Section("The graft", [Text(how), *tables])


def _size(change: float) -> str:
    """Rounded up to one digit, since it is given as a bound."""
    if not change:
        return "0"
    step = 10.0 ** math.floor(math.log10(change))
    return f"{math.ceil(change / step) * step:.1g}"
