"""One filter's page in the report."""

from seqaudit.commands.filters.ngrams import (
    Line,
    by_slots,
    listed,
    numbers,
    scale_of,
    words_of,
)
from seqaudit.instruments.filters.result_types import Filter, Ngram
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Inline, Panel, Span, Table, Text, shaded


def panel_of(each: Filter, purity: float) -> Panel:
    best = " ".join(words_of(each.top[0])) if each.top else "never fires"
    title: Line = [Span(f"{each.index} {each.label} ", "strong"), best]
    blocks = [
        _facts(each, purity),
        *_strongest(each),
        *_families(each),
        *_negatives(each),
        *_slots(each),
    ]
    return Panel(f"filter-{each.index}", title, blocks)


def _heading(title: str, text: str) -> Text:
    return Text([Span(f"{title}. ", "strong"), text])


def _facts(each: Filter, purity: float) -> Table:
    role = f"{each.label}, with weight {each.weight:.2f}"
    if each.consistency < 1:
        role += (
            f" on average; it favours that class in {phrases.percent(each.consistency)} of texts"
        )
    rows: list[list[Inline]] = [
        ["Class", role],
        ["Width and bias", f"{each.width} and {each.bias:.2f}"],
        ["Fires in", f"{phrases.percent(each.fires)} of texts"],
    ]
    if each.fitted is None or each.held_out is None:
        why = f"none: no activation gives a purity of {purity:.0%} in more than five texts"
        return Table((), [*rows, ["Threshold", why]])
    rows.append(["Threshold", f"{each.threshold:.2f}"])
    for name, passing in (("Fitted texts", each.fitted), ("Held-out texts", each.held_out)):
        text = f"coverage {phrases.percent(passing.coverage)}"
        if passing.texts:
            text += (
                f", purity {phrases.percent(passing.purity)} "
                f"({phrases.interval(passing.interval)}), where "
                f"{phrases.percent(passing.baseline)} of all texts get this class"
            )
        rows.append([name, text])
    return Table((), rows)


def _strongest(each: Filter) -> list[Block]:
    def row(ngram: Ngram, *after: str | Span) -> list[Inline]:
        return [
            [*by_slots(ngram, scale_of(each)), *after],
            f"{ngram.activation:.2f}",
            numbers(ngram.slots),
            ", ".join(f"{rank:,}" for rank in ngram.ranks),
            f"{ngram.count:,}",
        ]

    rows = [row(each.best_possible, Span(" (the best possible)", "faint"))]
    columns = ["N-gram", "Activation", "By slot", "Rank of each word", "Texts"]
    return [
        _heading(
            "Strongest n-grams", "A word of rank 1 is the best in the vocabulary for its slot."
        ),
        Table(columns, rows + [row(ngram) for ngram in each.top]),
    ]


def _families(each: Filter) -> list[Block]:
    if not each.families:
        why = "It has one slot" if each.width == 1 else "Too few n-grams pass to cluster them"
        return [_heading("Families", f"{why}.")]
    rows: list[list[Inline]] = [
        [
            phrases.percent(family.share),
            shaded([f"{x:.2f}" for x in family.slots], family.slots, scale_of(each)),
            phrases.percent(family.purity),
            listed(family.top, scale_of(each)),
        ]
        for family in each.families
    ]
    return [
        _heading("Families", "The n-grams that pass, clustered by which slots they activate."),
        Table(["Share", "Mean by slot", "Purity", "Strongest"], rows),
    ]


def with_activation(ngram: Ngram, each: Filter) -> Line:
    return [*by_slots(ngram, scale_of(each)), Span(f" {ngram.activation:.2f}", "faint")]


def _negatives(each: Filter) -> list[Block]:
    if not each.negatives:
        return [_heading("Negative n-grams", "None was found in the texts.")]
    rows: list[list[Inline]] = [
        [
            with_activation(negative.partner, each),
            with_activation(negative.ngram, each),
            numbers(negative.ngram.slots),
            f"{negative.ngrams:,}",
        ]
        for negative in each.negatives
    ]
    found = phrases.count(each.negative_ngrams, "n-gram")
    text = (
        f"In the texts, {found} would pass but for a word that its slot scores below zero. Each "
        "row is one such word: its clearest case, and how many n-grams it holds down."
    )
    columns = ["Passes", "Fails", "By slot", "N-grams"]
    return [_heading("Negative n-grams", text), Table(columns, rows)]


def _slots(each: Filter) -> list[Block]:
    def words(scored: tuple[tuple[str, float], ...]) -> Line:
        spelt, values = [phrases.symbol(word) for word, _ in scored], [x for _, x in scored]
        return shaded(spelt, values, scale_of(each))

    rows: list[list[Inline]] = [
        [str(number), words(slot.best), words(slot.worst)]
        for number, slot in enumerate(each.slots, 1)
    ]
    text = "Over the whole vocabulary, whether or not they occur there."
    return [_heading("Words by slot", text), Table(["Slot", "Best", "Worst"], rows)]
