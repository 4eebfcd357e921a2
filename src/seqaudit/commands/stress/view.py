from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common.tasks_view import data_section, spoken
from seqaudit.commands.stress.result import StressResult
from seqaudit.commands.stress.tables import (
    RULE_LABELLED,
    case_table,
    consistency_blocks,
    flip_blocks,
    score_blocks,
)
from seqaudit.instruments.stress.result_types import Consistency, Flips, Inferences, Scores
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Document, Section, Table, Text, Tone


def document(result: StressResult) -> Document:
    labelled, made, flips = result.labelled, result.substitutions, result.flips
    claims = [
        "Interrupted before every test was done." if result.stop_reason == "interrupted" else "",
        _of_scores(labelled) if labelled else "",
        _of_substitutions(made) if made else "",
        _of_flips(flips) if flips else "",
    ]
    data, failed = result.data, any(test.failed for test in (labelled, made, flips) if test)
    split = [f"Only {list(data.parts)[-1]} is used."] if data.is_split else []
    sections = [
        Section("On the labelled data", score_blocks(labelled) if labelled else []),
        Section("With one word replaced", _substitution_blocks(made) if made else []),
        Section("The smallest edits that flip an answer", flip_blocks(flips) if flips else []),
        Section("To run again", _suites(made, failed)),
        data_section(data, [*split, *result.notes]),
        *provenance_sections(result),
    ]
    tone: Tone = "bad" if failed else "neutral"
    return Document(title_of(result), " ".join(filter(None, claims)), tone, sections)


def _of_scores(scores: Scores) -> str:
    accuracy, majority = scores.accuracy, scores.majority
    total, by_rule = scores.rows, scores.rule_labelled
    rows = phrases.count(total, "rule-labelled test" if by_rule == total else "row")
    if 0 < by_rule < total:
        rows += f" ({by_rule:,} rule-labelled)"
    if accuracy.of < scores.rows:
        rows = f"a sample of {accuracy.of:,} of the {rows}"
    claim = f"The model scores {spoken(accuracy)} on {rows}"
    if len(scores.by_label) > 1:
        low, high = accuracy.interval
        claim += (
            f", against {phrases.percent(majority.accuracy)} for always answering "
            f"“{majority.label}”"
        )
        if low <= majority.accuracy <= high:
            claim += ", which it was not shown to beat"
    kind, groups = "category", {each.category: each.accuracy for each in scores.by_category}
    if len(groups) < 2:
        kind, groups = "label", {each.label: each.accuracy for each in scores.by_label}
    # Groups are ranked by the top of their interval, so that one slip in two rows is not named.
    worst = min(groups, key=lambda name: groups[name].interval[1])
    if len(groups) < 2 or groups[worst].interval[1] >= (accuracy.share or 0):
        return f"{claim}."
    return f"{claim}. A weak {kind} is {worst or '(none)'}: {spoken(groups[worst])}."


def _of_substitutions(made: Inferences | Consistency) -> str:
    if isinstance(made, Inferences) and made.scores:
        return _of_scores(made.scores)
    if not made.made:
        if isinstance(made, Consistency) and made.by_category:
            return "No synonym was tried, and no rule says what the other words should do."
        if isinstance(made, Consistency) and made.skipped:
            return f"No substitution could be tested: all were {' or '.join(made.skipped)}."
        return (
            "No substitution applies: the texts hold no word that the lexicon can replace, or the "
            "model's vocabulary lacks the replacements."
        )
    sentences = phrases.count(made.sentences, "sentence")
    if isinstance(made, Inferences):
        tests = phrases.count(made.made, "rule-labelled test")
        return f"Made {tests} for NLI models from {sentences}. No model was run."
    return (
        f"A synonym changes the model's answer in {made.failed:,} of "
        f"{phrases.count(made.made, 'rule-labelled test')} from {sentences}: "
        f"{spoken(made.by_category[0].changed)}."
    )


def _of_flips(flips: Flips) -> str:
    share, edits = flips.flipped, phrases.count(flips.max_edits, "edit")
    in_time = flips.stop_reason == "budget"
    if not share.of:
        why = "Give a larger --budget." if in_time else "See why below."
        return f"No text was searched for flips. {why}"
    texts = phrases.count(share.of, "text") + " searched"
    if in_time:
        texts += " in the time given"
    if not flips.failed:
        return f"No flip by up to {edits} was found in the {texts}."
    return (
        f"Up to {edits} that should keep the meaning flipped {flips.failed:,} of the {texts}: "
        f"{spoken(share)}."
    )


def _substitution_blocks(made: Inferences | Consistency) -> list[Block]:
    if isinstance(made, Consistency):
        return consistency_blocks(made)
    if made.scores:
        return score_blocks(made.scores)
    if not made.made:
        return []
    kinds = [[kind, f"{count:,}"] for kind, count in made.kinds.items()]
    return [Table(["Kind", "Tests"], kinds, 20), Text(RULE_LABELLED), case_table(made.examples)]


def _suites(made: Inferences | Consistency | None, failed: bool) -> list[Block]:
    files = []
    if made and made.made:
        files.append("suite.jsonl holds every test that was made.")
    if failed:
        files.append("failures.jsonl holds every case that the model failed.")
    advice = "Delete any line whose label you dispute, and give the file as --data."
    return [Text(" ".join([*files, advice]))] if files else []
