"""What a repair cost on the words whose answers had to stay."""

from seqaudit.instruments.keeping.outcome import Kept
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Inline, Section, Span, Table, Text


def cost_sentences(kept: Kept) -> list[str]:
    """For a conclusion. They name every cost."""
    sentences = _measured(kept)
    if kept.words and kept.loss <= kept.max_loss < kept.loss_interval[1]:
        most = _points(kept.loss_interval[1])
        sentences.append(f"By chance in the sample, the true loss could be up to {most}.")
    if kept.source == "drawn":
        sentences.append("Drawn words may be nothing like real inputs, so give those with --keep.")
    return sentences


def refusal(kept: Kept) -> list[str]:
    worst = kept if kept.loss > kept.max_loss or kept.drawn is None else kept.drawn
    advice = "Narrow what you ask for, or allow the loss with --max-loss."
    if worst.source == "drawn":
        advice = "Give real inputs with --keep, or allow the loss with --max-loss."
    return [
        f"Not repaired, and no weights were written: the best attempt lost {_points(worst.loss)} "
        f"of {worst.measure}, and --max-loss allows {_points(kept.max_loss)}.",
        *_measured(kept),
        advice,
    ]


def kept_section(kept: Kept | None, separator: str) -> Section:
    blocks: list[Block] = []
    for each in filter(None, [kept, kept and kept.drawn]):
        blocks.append(Table([], _figures(each)))
        if each.changes:
            rows: list[list[Inline]] = [
                [phrases.word(x.word, separator), x.before, x.after, x.label or ""]
                for x in each.changes
            ]
            blocks.append(Table(["Changed", "Before", "After", "Label"], rows, 3))
    if blocks:
        method = (
            "The other words took no part in the tuning, nor in choosing among its results. The "
            "measured loss decides. Its 95% interval shows how far off it may be."
        )
        blocks.append(Text(method))
    return Section("What it cost", blocks)


def _measured(kept: Kept) -> list[str]:
    others = phrases.count(kept.words, "other answer")
    sentences = [f"Of {others} on {_origin(kept)}, {kept.changed:,} changed."]
    if not kept.words:
        sentences = [f"No {_origin(kept)} lie outside the claim."]
    if kept.inside_changed:
        sentences.append(
            f"Of the {kept.inside:,} that your claim covers, {kept.inside_changed:,} changed."
        )
    if kept.labelled:
        what = "Agreement with the SPEC on them" if kept.source == "drawn" else "Accuracy"
        old, new = phrases.percent(kept.accuracy_before), phrases.percent(kept.accuracy_after)
        change = f"stayed at {old}" if old == new else f"went from {old} to {new}"
        sentences.append(f"{what} {change}.")
    if kept.contradicted:
        labels = phrases.count(kept.contradicted, "label")
        sentences.append(f"The claim goes against {labels} that the model had right.")
    return sentences + (_measured(kept.drawn) if kept.drawn else [])


def _figures(kept: Kept) -> list[list[Inline]]:
    bounds = Span(f" ({phrases.interval(kept.agreement_interval)})", "faint")
    low, high = (f"{100 * bound:.1f}" for bound in kept.loss_interval)
    rows: list[list[Inline]] = [
        ["Measured on", f"{kept.words + kept.inside:,} {_origin(kept)}"],
        ["Same answer as before", [phrases.percent(kept.agreement), bounds]],
    ]
    if kept.labelled:
        old, new = phrases.percent(kept.accuracy_before), phrases.percent(kept.accuracy_after)
        rows.append(["Accuracy", f"{old} before, {new} after, on {kept.labelled:,} labels"])
    limit = Span(f" ({low} to {high}; {_points(kept.max_loss)} allowed)", "faint")
    return [*rows, [f"Loss of {kept.measure}", [_points(kept.loss), limit]]]


def _origin(kept: Kept) -> str:
    return "drawn words" if kept.source == "drawn" else f"held-back words of --{kept.source}"


def _points(share: float) -> str:
    number = f"{round(100 * share, 2):g}"
    return f"{number} point{'' if number == '1' else 's'}"
