"""The rows of BLiMP."""

from collections.abc import Mapping
from dataclasses import replace

from seqaudit.data.pairs.pair import Pair, Target, facts_of, span_after, tidy


def blimp_pair(cells: Mapping[str, str], source: str, line: int) -> Pair:
    term = cells.get("linguistics_term")
    facts = facts_of(
        condition=tidy(cells.get("uid", "")),
        phenomenon="argument_structure" if term == "s-selection" else term,
        field=cells.get("field", "").replace("/", "_"),
    )
    good, bad = (tidy(cells.get(f"sentence_{side}", "")) for side in ("good", "bad"))
    pair = Pair(good, bad, source, line, None, facts, "blimp")
    for prefixes, forms in (
        (("one_prefix_prefix",) * 2, ("one_prefix_word_good", "one_prefix_word_bad")),
        (("two_prefix_prefix_good", "two_prefix_prefix_bad"), ("two_prefix_word",) * 2),
    ):
        if cells.get(forms[0]):
            spans = (
                span_after(sentence, cells.get(prefix, ""), cells.get(form, ""), pair.place)
                for sentence, prefix, form in zip((good, bad), prefixes, forms, strict=True)
            )
            return replace(pair, target=Target(*spans))
    return pair
