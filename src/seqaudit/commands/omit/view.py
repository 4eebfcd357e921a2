from collections.abc import Sequence
from typing import Any

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.omit.result import OmitResult
from seqaudit.instruments.omission.result_types import ScoredText, WordGroup
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, GREY, ORANGE, Chart
from seqaudit.reporting.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Folded,
    Inline,
    Section,
    Span,
    Table,
    Text,
    shaded,
)

_SCORES = {
    "cosine": (
        "moves the vector by a cosine distance of",
        "1 - cosine of the vectors with and without the word",
    ),
    "probability": (
        "lowers the answer's probability by",
        "the fall in the probability of the model's answer",
    ),
    "margin": (
        "lowers the answer's margin by",
        "the fall in the answer's lead over the runner-up, in logits",
    ),
}
_KINDS = {
    "text": "Text of the pair",
    "upos": "Part of speech",
    "deprel": "Relation",
    "position": "Position",
    "word": "Word",
}
_ENOUGH_TEXTS = 10  # With fewer, the report speaks of single words, and not of kinds of word.
_ENOUGH_WORDS = 20
_OPEN, _SHOWN, _CHARTED, _LISTED = 20, 500, 30, 50


def document(result: OmitResult) -> Document:
    has_groups = len(result.sentences) >= _ENOUGH_TEXTS and result.overall
    kinds = [kind for kind in _KINDS if kind in result.by and has_groups]
    sections = [
        _sentences(result),
        *(_groups(result, kind) for kind in kinds),
        Section("The data", [Bullets(_notes(result))]),
        *provenance_sections(result),
    ]
    return Document(title_of(result), _conclusion(result, kinds), "neutral", sections)


def _conclusion(result: OmitResult, kinds: list[str]) -> str:
    sentences, overall = result.sentences, result.overall
    began = {"budget": "The budget ran out. ", "interrupted": "Interrupted. "}
    said = began.get(result.stop_reason, "")
    if overall is None:
        return f"{said}No word has a score."
    said += (
        f"Over {phrases.count(overall.words, 'word')} in {phrases.count(len(sentences), 'text')}"
        f", deleting one {_SCORES[result.score][0]} {_number(overall.mean)} on average"
    )
    if overall.flips is not None:
        said += f", and gives another label {phrases.percent(overall.flips)} of the time"
    for kind in kinds:
        groups = [group for group in result.by[kind] if group.words >= _ENOUGH_WORDS]
        groups.sort(key=lambda group: -group.mean)
        if len(groups) > 1 and kind != "word":
            top, bottom = (f"{g.name} ({_number(g.mean)})" for g in (groups[0], groups[-1]))
            high, low = groups[0].interval, groups[-1].interval
            doubt = "" if high and low and high[0] > low[1] else ", but their intervals overlap"
            ranking = f"{top} scores highest, and {bottom} lowest{doubt}"
            return f"{said}. By {_KINDS[kind].lower()}, {ranking}."
    pairs = (pair for each in sentences for pair in zip(each.scores, each.words, strict=True))
    scored = ((score, word) for score, word in pairs if score is not None)
    value, word = max(scored, key=lambda pair: pair[0])
    return f"{said}. The highest score is that of “{phrases.symbol(word)}” ({_number(value)})."


def _number(value: float) -> str:
    if abs(value) >= 1e-4:
        return f"{value:.2f}" if abs(value) >= 1 else f"{value:.4f}"
    return f"{value:.0e}" if value else "0"


def _sentences(result: OmitResult) -> Section:
    sentences = result.sentences
    has_labels = any(each.label is not None for each in sentences)
    rows = [_row(each, result.separator) for each in sentences[:_SHOWN]]
    columns = ["Text", "Highest", "Answer", "Flipped by"] if has_labels else ["Text", "Highest"]
    legend = f"A word's score is {_SCORES[result.score][1]}. Each text has its own colour scale"
    legend += ", and blue words speak against the answer." if has_labels else "."
    blocks: list[Block] = [Text(legend), Table(columns, rows[:_OPEN], 5)]
    if rest := rows[_OPEN:]:
        more = phrases.count(len(rest), "more text") + "; all are in scores.tsv"
        blocks.append(Folded(more, [Table(columns, rest)]))
    return Section("Word by word", blocks if rows else [])


def _row(each: ScoredText, separator: str) -> list[Inline]:
    words, scores = each.words, each.scores
    known = [score for score in scores if score is not None]
    heat = shaded(words, scores, max(map(abs, known), default=0), separator)
    if each.second_from is not None:
        heat[2 * each.second_from - 1] = Span(" → ", "faint")
    highest = ""
    if known:
        highest = f"{phrases.symbol(words[scores.index(max(known))])} {_number(max(known))}"
    if each.label is None:
        return [heat, highest]
    sureness = "" if each.probability is None else f" {phrases.percent(each.probability)}"
    flips = [phrases.symbol(words[at]) for at in each.flips[:6]]
    if len(each.flips) > 6:
        flips.append("…")
    return [heat, highest, each.label + sureness, " ".join(flips)]


def _groups(result: OmitResult, kind: str) -> Section:
    groups, overall = result.by[kind][:_LISTED], result.overall
    assert overall is not None
    if kind in ("upos", "deprel"):
        groups = sorted(groups, key=lambda group: group.words < _ENOUGH_WORDS)
    rows: list[list[Inline]] = []
    for group in [overall, *groups]:
        bounds = " to ".join(map(_number, group.interval or ()))
        name = Span("all words", "faint") if group is overall else phrases.symbol(group.name)
        measured = (group.mean, group.quantiles[2], group.above_sentence)
        mean, median, above = map(_number, measured)
        row: list[Inline] = [name, f"{group.words:,}", mean, bounds, median]
        row.append("" if group is overall else above)
        if group.flips is not None:
            row.append(phrases.percent(group.flips))
        rows.append(row)
    columns = [_KINDS[kind], "Words", "Mean", "95% interval", "Median", "Above its text's mean"]
    if overall.flips is not None:
        columns.append("Flips the label")
    blocks: list[Block] = [Table(columns, rows, 8)]
    if kind == "word":
        return Section("The words with the highest mean, of those seen five times", blocks)
    caption = (
        "Boxes hold the middle half of the scores, and whiskers 90%. Dots are means, and the "
        "dashed line is the mean of all words. Scores are higher in short texts: the table's "
        "“above its text's mean” takes that out."
    )
    figure = Figure(lambda: _boxes(groups, overall.mean), caption)
    return Section(f"By {_KINDS[kind].lower()}", [figure, *blocks])


def _boxes(groups: Sequence[WordGroup], mean: float) -> Chart:
    shown = ([group for group in groups if group.words >= _ENOUGH_WORDS] or groups)[:_CHARTED]

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        boxes = [
            dict(zip(("whislo", "q1", "med", "q3", "whishi"), group.quantiles, strict=True))
            for group in shown
        ]
        looks = {"boxprops": {"facecolor": "#dfe8f5"}, "medianprops": {"color": BLUE}}
        axes.bxp(boxes, range(len(shown)), widths=0.6, showfliers=False, patch_artist=True, **looks)
        axes.plot([group.mean for group in shown], "o", color=ORANGE, ms=4, zorder=3)
        axes.axhline(mean, color=GREY, linestyle="--", linewidth=1)
        names = [phrases.symbol(group.name[:20]) for group in shown]
        axes.set_xticks(range(len(shown)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_ylabel("Omission score")

    return Chart(paint, min(9, 3 + 0.45 * len(shown)), 3)


def _notes(result: OmitResult) -> list[str]:
    notes = [f"Texts scored: {len(result.sentences):,} of {result.rows:,}.", *result.notes]
    notes += [f"Left out because it {why}: {count:,}." for why, count in result.skipped.items()]
    if count := result.unscored_words:
        notes.append(f"Words with no score, as nothing that the model reads is left: {count:,}.")
    if "upos" not in result.by and len(result.sentences) >= _ENOUGH_TEXTS:
        notes.append("A CoNLL-U file as --data adds scores by part of speech and by relation.")
    if result.score == "cosine" and result.has_classes:
        notes.append("For what each word does to the model's answer, add --score probability.")
    return notes
