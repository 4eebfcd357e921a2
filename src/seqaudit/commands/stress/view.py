from typing import Any

from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.commands.common.tasks_view import data_section, spoken
from seqaudit.commands.stress.tables import (
    RULE_LABELLED,
    case_table,
    consistency_blocks,
    flip_blocks,
    score_blocks,
)
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Document, Section, Table, Text, Tone

Fields = dict[str, Any]


def document(result: Fields) -> Document:
    labelled, made, flips = result["labelled"], result["substitutions"], result["flips"]
    claims = ["Interrupted before every test was done."] * (result["stop_reason"] == "interrupted")
    claims += [_of_scores(labelled)] if labelled else []
    claims += [_of_substitutions(made)] if made else []
    claims += [_of_flips(flips)] if flips else []
    data, failed = result["data"], _failed(result)
    split = [f"Only {list(data['parts'])[-1]} is used."] * data["is_split"]
    sections = [
        Section("On the labelled data", score_blocks(labelled) if labelled else []),
        Section("With one word replaced", _substitution_blocks(made) if made else []),
        Section("The smallest edits that flip an answer", flip_blocks(flips) if flips else []),
        Section("To run again", _suites(made, failed)),
        data_section(data, split),
        *provenance_sections(result),
    ]
    tone: Tone = "bad" if failed else "neutral"
    return Document(title_of(result), " ".join(claims), tone, sections)


def _failed(result: Fields) -> bool:
    made = result["substitutions"] or {}
    tests = (result["labelled"], made, made.get("scores"), result["flips"])
    return any(test and test.get("failed") for test in tests)


def _of_scores(scores: Fields) -> str:
    accuracy, majority = scores["accuracy"], scores["majority"]
    total, by_rule = scores["rows"], scores["rule_labelled"]
    rows = phrases.count(total, "rule-labelled test" if by_rule == total else "row")
    rows += f" ({by_rule:,} rule-labelled)" * (0 < by_rule < total)
    if accuracy["count"] < scores["rows"]:
        rows = f"a sample of {accuracy['count']:,} of the {rows}"
    claim = f"The model scores {spoken(accuracy)} on {rows}"
    if len(scores["by_label"]) > 1:
        low, high = accuracy["interval"]
        claim += (
            f", against {phrases.percent(majority['accuracy'])} for always answering "
            f"“{majority['label']}”"
        )
        claim += ", which it was not shown to beat" * (low <= majority["accuracy"] <= high)
    kind = "category" if len(scores["by_category"]) > 1 else "label"
    if len(groups := scores[f"by_{kind}"]) < 2 or not scores["failed"]:
        return f"{claim}."
    # By the top of the interval, so that a group of two rows is not named for one slip.
    worst = min(groups, key=lambda each: each["accuracy"]["interval"][1])
    if worst["accuracy"]["interval"][1] >= accuracy["value"]:
        return f"{claim}."
    return f"{claim}. A weak {kind} is {worst[kind] or '(none)'}: {spoken(worst['accuracy'])}."


def _of_substitutions(made: Fields) -> str:
    if made.get("scores"):
        return _of_scores(made["scores"])
    if not made["made"]:
        if made.get("by_category"):
            return "No synonym was tried, and no rule says what the other words should do."
        if made.get("skipped"):
            return f"No substitution could be tested: all were {' or '.join(made['skipped'])}."
        return (
            "No substitution applies: the texts hold no word that the lexicon can replace, or the "
            "model's vocabulary lacks the replacements."
        )
    sentences = phrases.count(made["sentences"], "sentence")
    if made["expects"] == "inference":
        tests = phrases.count(made["made"], "rule-labelled test")
        return f"Made {tests} for NLI models from {sentences}. No model was run."
    return (
        f"A synonym changes the model's answer in {made['failed']:,} of "
        f"{phrases.count(made['made'], 'rule-labelled test')} from {sentences}: "
        f"{spoken(made['by_category'][0]['changed'])}."
    )


def _of_flips(flips: Fields) -> str:
    share, edits = flips["flipped"], phrases.count(flips["max_edits"], "edit")
    in_time = flips["stop_reason"] == "budget"
    if not share["count"]:
        why = "Give a larger --budget." if in_time else "See why below."
        return f"No text was searched for flips. {why}"
    texts = phrases.count(share["count"], "text") + " searched" + " in the time given" * in_time
    if not flips["failed"]:
        return f"No flip by up to {edits} was found in the {texts}."
    return (
        f"Up to {edits} that should keep the meaning flipped {flips['failed']:,} of the {texts}: "
        f"{spoken(share)}."
    )


def _substitution_blocks(made: Fields) -> list[Block]:
    if made["expects"] == "same":
        return consistency_blocks(made)
    if made["scores"]:
        return score_blocks(made["scores"])
    if not made["made"]:
        return []
    kinds = [[kind, f"{count:,}"] for kind, count in made["kinds"].items()]
    return [Table(["Kind", "Tests"], kinds, 20), Text(RULE_LABELLED), case_table(made["examples"])]


def _suites(made: Fields | None, failed: bool) -> list[Block]:
    files = ["suite.jsonl holds every test that was made."] * bool(made and made["made"])
    files += ["failures.jsonl holds every case that the model failed."] * failed
    advice = "Delete any line whose label you dispute, and give the file as --data."
    return [Text(" ".join([*files, advice]))] if files else []
