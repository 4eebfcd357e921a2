from collections.abc import Iterator

from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.commands.context.curves import Fields, context_sections, rise_with_interval
from seqaudit.core.shares import FEWEST_FOR_A_CLAIM
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Bullets, Document, Section

_STOPS = {"interrupted": "Interrupted", "budget": "The budget ran out"}
_SKIPS = {
    "unknown": "Outside the vocabulary, and so never targets",
    "unreadable": "Left out, as the model has no token for them",
}


def document(result: Fields) -> Document:
    sections = [
        *context_sections(result, result["unit"]),
        Section("The data", [Bullets(list(_notes(result)))]),
        *provenance_sections(result),
    ]
    return Document(title_of(result), " ".join(_claims(result)), "neutral", sections)


def _claims(result: Fields) -> Iterator[str]:
    curves, unit = {curve["name"]: curve for curve in result["curves"]}, result["unit"]
    if stop := _STOPS.get(result["stop_reason"]):
        resume = "; the same command goes on from here" * result["resumable"]
        yield f"{stop} after {result['targets']:,} targets{resume}."
    name, cut = result["model"]["source"], curves.get("truncate")
    if result["targets"] < FEWEST_FOR_A_CLAIM:
        yield (
            f"A claim about the context that {name} uses needs {FEWEST_FOR_A_CLAIM} targets, so "
            "the rises are only estimates."
        )
        curves, cut = {}, None
    if cut and (reach := cut["matters_beyond"]):
        yield (
            f"{name} uses more than {phrases.count(reach, unit)} of context: with only that much, "
            f"perplexity changes by {_at(cut, reach)}."
        )
    elif cut:
        least = phrases.count(cut["points"][0]["distance"], unit)
        yield f"{name} was not shown to use more than {least} of context."
    if cut and (enough := cut["negligible_from"]):
        doubt = ", though more targets are needed to be sure"
        doubt *= cut["surely_negligible_from"] != enough
        yield f"Keeping only {phrases.count(enough, unit)} raises perplexity by 1% at most{doubt}."
    elif cut and cut["matters_beyond"] != cut["points"][-1]["distance"]:
        most = phrases.count(cut["points"][-1]["distance"], unit)
        yield f"Even with {most}, perplexity is estimated to be over 1% higher."
    if (order := curves.get("shuffle")) and (reach := order["matters_beyond"]):
        nearest = phrases.count(reach, unit)
        yield f"Order matters beyond the nearest {nearest}: {_at(order, reach)} when shuffled."
    elif order:
        least = phrases.count(order["points"][0]["distance"], unit)
        yield f"Order was not shown to matter beyond the nearest {least}."
    yield (
        f"With the whole window of {result['window']:,} {unit}s, perplexity is "
        f"{result['perplexity']:,.1f} on {result['targets']:,} targets."
    )


def _at(curve: Fields, distance: int) -> str:
    return rise_with_interval(next(x for x in curve["points"] if x["distance"] == distance))


def _notes(result: Fields) -> Iterator[str]:
    unit, skipped = result["unit"], result["skipped"]
    yield (
        f"Targets were drawn at random from {result['words']:,} {unit}s, and are the same in every "
        f"condition. Perplexity is per {unit}. Nothing beyond the window was tested."
    )
    if result["run"]["options"]["lines"] == "joined":
        yield "Each file's lines were joined, with no token between them (see --lines)."
    for name, what in _SKIPS.items():
        if skipped[name]:
            yield f"{what}: {phrases.count(skipped[name], unit)}."
    yield from result["notes"]
