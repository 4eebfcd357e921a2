from collections.abc import Iterator

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.context.curves import context_sections, rise_with_interval
from seqaudit.commands.context.result import ContextResult
from seqaudit.core.shares import FEWEST_FOR_A_CLAIM
from seqaudit.instruments.context.result_types import Curve
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Bullets, Document, Section

_STOPS = {"interrupted": "Interrupted", "budget": "The budget ran out"}


def document(result: ContextResult) -> Document:
    sections = [
        *context_sections(result, result.unit),
        Section("The data", [Bullets(list(_notes(result)))]),
        *provenance_sections(result),
    ]
    return Document(title_of(result), " ".join(_claims(result)), "neutral", sections)


def _claims(result: ContextResult) -> Iterator[str]:
    curves, name, unit = {x.name: x for x in result.curves}, result.model.source, result.unit
    if stop := _STOPS.get(result.stop_reason):
        resume = "; the same command goes on from here" if result.resumable else ""
        yield f"{stop} after {result.targets:,} targets{resume}."
    if result.targets < FEWEST_FOR_A_CLAIM:
        yield (
            f"A claim about the context that {name} uses needs {FEWEST_FOR_A_CLAIM} targets, so "
            "the rises are only estimates."
        )
    else:
        if "truncate" in curves:
            yield from _on_length(curves["truncate"], name, unit)
        if "shuffle" in curves:
            yield _on_order(curves["shuffle"], unit)
    yield (
        f"With the whole window of {result.window:,} {unit}s, perplexity is "
        f"{result.perplexity:,.1f} on {result.targets:,} targets."
    )


def _on_length(cut: Curve, name: str, unit: str) -> Iterator[str]:
    least, most = cut.points[0].distance, cut.points[-1].distance
    if reach := cut.matters_beyond:
        yield (
            f"{name} uses more than {phrases.count(reach, unit)} of context: with only that much, "
            f"perplexity changes by {rise_with_interval(cut.at(reach))}."
        )
    else:
        yield f"{name} was not shown to use more than {phrases.count(least, unit)} of context."
    if enough := cut.negligible_from:
        is_sure = cut.surely_negligible_from == enough
        doubt = "" if is_sure else ", though more targets are needed to be sure"
        yield f"Keeping only {phrases.count(enough, unit)} raises perplexity by 1% at most{doubt}."
    elif reach != most:
        kept = phrases.count(most, unit)
        yield f"Even with {kept}, perplexity is estimated to be over 1% higher."


def _on_order(shuffled: Curve, unit: str) -> str:
    if reach := shuffled.matters_beyond:
        nearest, rise = phrases.count(reach, unit), rise_with_interval(shuffled.at(reach))
        return f"Order matters beyond the nearest {nearest}: {rise} when shuffled."
    least = phrases.count(shuffled.points[0].distance, unit)
    return f"Order was not shown to matter beyond the nearest {least}."


def _notes(result: ContextResult) -> Iterator[str]:
    unit, skipped = result.unit, result.skipped
    yield (
        f"Targets were drawn at random from {result.words:,} {unit}s, and are the same in every "
        f"condition. Perplexity is per {unit}. Nothing beyond the window was tested."
    )
    if result.run.options["lines"] == "joined":
        yield "Each file's lines were joined, with no token between them (see --lines)."
    if count := skipped.unknown:
        yield f"Outside the vocabulary, and so never targets: {phrases.count(count, unit)}."
    if count := skipped.unreadable:
        yield f"Left out, as the model has no token for them: {phrases.count(count, unit)}."
    yield from result.notes
