from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common.tasks_view import data_section
from seqaudit.commands.filters.result import FiltersResult
from seqaudit.commands.filters.sections import change_of, sections_of
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document

_MUCH_UNKNOWN = 0.25


def document(result: FiltersResult) -> Document:
    sections = [
        *sections_of(result),
        data_section(result.data, result.notes),
        *provenance_sections(result),
    ]
    said = _conclusion(result)
    if result.unknown_share > _MUCH_UNKNOWN:
        said.append(
            f"The model does not know {result.unknown_share:.0%} of the tokens: check that the "
            "texts are split and spelt as they were in training."
        )
    return Document(title_of(result), " ".join(said), "neutral", sections)


def _conclusion(result: FiltersResult) -> list[str]:
    summary, texts = result.summary, result.texts
    filters = phrases.count(summary.filters, "filter")
    said = []
    if result.stop_reason == "interrupted":
        said.append(f"Interrupted after {len(result.filters):,} of {filters}.")
    purity = f"a purity of {phrases.percent(result.purity)}"
    if not summary.with_threshold:
        way_on = "Give more texts with --data"
        if texts.fitted > 5:
            way_on += ", or lower --purity"
        fitted = phrases.count(texts.fitted, "text")
        return [*said, f"None of {filters} has a threshold with {purity} in {fitted}. {way_on}."]
    row = next(row for row in result.dropping if row.purity == result.purity)
    effect = f"leaves {phrases.percent(row.agreement)} of the answers as they were"
    if whole := result.accuracy:
        effect = f"changes accuracy from {phrases.percent(whole.accuracy)} by {change_of(row)}"
    said.append(
        f"Thresholds with {purity} exist for {summary.with_threshold:,} of {filters}. Dropping "
        f"the {row.dropped:.0%} of n-grams that fail them {effect} on "
        f"{phrases.count(texts.held_out, 'held-out text')}."
    )
    if summary.trivial:
        said.append(
            f"Of the thresholds, {summary.trivial:,} say nothing, since the model gives their "
            "class to that share of all texts: raise --purity, or balance the texts."
        )
    if (free := result.no_cost) and free.dropped != row.dropped:
        said.append(
            f"A purity of {phrases.percent(free.purity)} drops {free.dropped:.0%} at no cost "
            f"on those texts, but is the best of {len(result.dropping)} tried on them."
        )
    said.append(
        f"Filters with several families of n-grams: {summary.with_several_families:,}. With "
        f"negative n-grams: {summary.with_negatives:,}."
    )
    return said
