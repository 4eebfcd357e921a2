"""The sections of a report on filters."""

from typing import Any

from seqaudit.commands.filters.explanations import explanations_section
from seqaudit.commands.filters.ngrams import BEYOND, link_to, listed, numbers, scale_of
from seqaudit.commands.filters.panels import panel_of, with_activation
from seqaudit.instruments.filters.result_types import Dropping, Filter, FilterFindings
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, GREY, Chart
from seqaudit.reporting.document import Block, Browser, Figure, Inline, Section, Span, Table, Text

_IN_TERMINAL = 6
_LISTED = 12


def sections_of(result: FilterFindings) -> list[Section]:
    legend = (
        "An n-gram's activation is the sum of its slots and the filter's bias. Orange words raise "
        f"it, blue ones lower it, and {BEYOND} lies beyond the text. The search looks in every "
        "filter's page."
    )
    browser = Browser([panel_of(each, result.purity) for each in result.filters])
    return [
        explanations_section(result),
        Section("Filter by filter", [Text(legend), browser], in_terminal=False),
        Section("Filters, by weight times coverage", _overview(result)),
        Section("Filters with several families", _families(result)),
        Section("Negative n-grams", _negatives(result)),
        Section("Dropping the n-grams under the thresholds", _dropping(result)),
    ]


def _ranked(result: FilterFindings) -> list[Filter]:
    def reach(each: Filter) -> tuple[float, float]:
        return each.weight * each.fitted.coverage if each.fitted else 0, each.weight

    return sorted(result.filters, key=reach, reverse=True)


def _overview(result: FilterFindings) -> list[Block]:
    rows: list[list[Inline]] = []
    for each in _ranked(result):
        measured: list[Inline] = [Span("none", "faint"), "", ""]
        if passing := each.held_out:
            shares = map(phrases.percent, (passing.purity, passing.coverage))
            measured = [f"{each.threshold:.2f}", *shares]
        best = listed(each.top[:3], scale_of(each))
        rows.append([link_to(each.index), each.label, *measured, best])
    summary = result.summary
    text = "Purity and coverage are those on held-out texts. "
    if summary.best_seen_share is not None:
        text += (
            f"The best possible n-gram occurs for {summary.best_possible_seen:,} of "
            f"{phrases.count(len(rows), 'filter')}; the best that occurs reaches "
            f"{summary.best_seen_share:.0%} of its activation, on average. "
        )
    text += f"Slots and bias add up to the forward pass's values within {summary.slot_error:.1g}."
    columns = ["Filter", "Class", "Threshold", "Purity", "Coverage", "Strongest n-grams"]
    return [Table(columns, rows, _IN_TERMINAL), Text(text)]


def _families(result: FilterFindings) -> list[Block]:
    rows: list[list[Inline]] = []
    several = [each for each in _ranked(result) if len(each.families) > 1]
    for each in several[:_LISTED]:
        for family in each.families:
            best = listed(family.top[:3], scale_of(each))
            slots = numbers(family.slots)
            rows.append([link_to(each.index), phrases.percent(family.share), slots, best])
    columns = ["Filter", "Share", "Mean by slot", "Strongest n-grams"]
    return [Table(columns, rows, _IN_TERMINAL)] if rows else []


def _negatives(result: FilterFindings) -> list[Block]:
    """Each filter's worst case, the most negative word first."""
    cases = [(each, each.negatives[0]) for each in result.filters if each.negatives]
    cases.sort(key=lambda case: sum(case[1].ngram.slots[at] for at in case[1].changed))
    rows: list[list[Inline]] = [
        [
            link_to(each.index),
            each.label,
            with_activation(negative.partner, each),
            with_activation(negative.ngram, each),
            f"{each.threshold:.2f}",
        ]
        for each, negative in cases[:_LISTED]
    ]
    columns = ["Filter", "Class", "Passes", "Fails", "Threshold"]
    blocks: list[Block] = [Table(columns, rows, _IN_TERMINAL)] if rows else []
    if (searched := result.texts.searched_for_negatives) < result.texts.fitted:
        blocks.append(Text(f"They were sought in {searched:,} of the texts."))
    return blocks


def _dropping(result: FilterFindings) -> list[Block]:
    if all(row.dropped == 1 for row in result.dropping):
        return []
    whole = result.accuracy
    columns = ["Purity", "N-grams dropped", "Same answer", "If random"]
    rows: list[list[Inline]] = []
    for row in result.dropping:
        shares = (row.purity, row.dropped, row.agreement, row.random_agreement)
        rows.append(list(map(phrases.percent, shares)))
        if whole:
            rows[-1] += map(phrases.percent, (row.accuracy, row.random_accuracy))
            rows[-1].append(change_of(row))
    text = (
        f"On {phrases.count(result.texts.held_out, 'held-out text')}. “If random” drops as "
        "many of each filter's n-grams, chosen at random."
    )
    if whole:
        columns += ["Accuracy", "If random", "Change (95% interval)"]
        text += (
            f" With all n-grams, accuracy is {phrases.percent(whole.accuracy)} "
            f"({phrases.interval(whole.interval)}); the commonest class scores "
            f"{phrases.percent(whole.baseline)}."
        )
    return [Text(text), Table(columns, rows), Figure(lambda: _dropping_chart(result))]


def change_of(row: Dropping) -> str:
    assert row.change is not None and row.change_interval is not None
    low, high = row.change_interval
    return f"{100 * row.change:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})"


def _dropping_chart(result: FilterFindings) -> Chart:
    rows, whole = result.dropping, result.accuracy
    # The first point is the whole model. Each has the share by threshold, and that at random.
    points: list[Any] = [(1, 1), *((row.agreement, row.random_agreement) for row in rows)]
    if whole:
        points = [(whole.accuracy, whole.accuracy)]
        points += [(row.accuracy, row.random_accuracy) for row in rows]

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        dropped = [0, *(100 * row.dropped for row in rows)]
        lines = {"those under the thresholds": BLUE, "as many at random": GREY}
        for at, (label, colour) in enumerate(lines.items()):
            values = [100 * point[at] for point in points]
            axes.plot(dropped, values, "o-", color=colour, label=label, clip_on=False)
        axes.set(xlabel="N-grams dropped (%)", xlim=(0, 100))
        axes.set_ylabel("Accuracy (%)" if whole else "Same answer (%)")
        axes.legend()

    return Chart(paint, 6, 2.8)
