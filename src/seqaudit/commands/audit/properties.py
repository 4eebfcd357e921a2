"""What an audit found, stated as properties for the user to edit and keep."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.json_table import to_json
from seqaudit.commands.audit.options import PROPERTIES_FILE, REJECTED_FILE
from seqaudit.commands.audit.result import AuditResult
from seqaudit.commands.common.robustness_view import trial_sentence
from seqaudit.commands.common.triggers_view import kind_sentence, place_phrase, trigger_sentence
from seqaudit.core.shares import wilson_interval
from seqaudit.data.properties import Property, properties_text
from seqaudit.instruments.extraction.measurements import Fidelity
from seqaudit.instruments.triggers.result_types import Trigger
from seqaudit.reporting.document import plain_text

Remarked = tuple[str, Property]

_HEADING = (
    "What `seqaudit audit` found, stated as what should hold. Delete each property that you do not "
    "mean, add your own, and keep the file for `seqaudit check --properties`."
)
_TOLERANCE = 0.02
_MOST_TRIGGERS = 10
_LOOSEST_TOLERANCE = 0.5


def property_files(result: AuditResult, glue: str) -> dict[str, str]:
    entries = [*_of_triggers(result, glue), *_of_repeats(result, glue), *_of_rule(result)]
    files = {PROPERTIES_FILE: properties_text(_HEADING, entries)}
    if acceptor := _acceptor(result):
        files[REJECTED_FILE] = to_json(replace(acceptor, outputs=1 - acceptor.outputs))
    return files


def _of_triggers(result: AuditResult, glue: str) -> Iterator[Remarked]:
    named = {}
    for trigger in result.triggers[:_MOST_TRIGGERS]:
        is_rule_at_work = result.automaton is not None and not trigger.surprising
        # Nobody means that "worst worst worst" should change nothing.
        is_meaning_at_work = glue and trigger.explanation == "adds up"
        if not is_rule_at_work and not is_meaning_at_work:
            name = f"“{glue.join(trigger.symbols)}” {place_phrase(trigger.place)}"
            named[f"{name} keeps the answer {trigger.source}"] = trigger
    for name, trigger in named.items():
        entry = Property(
            name=name, replace=_edit(trigger, glue), of=trigger.source, tolerance=_TOLERANCE
        )
        found = plain_text(trigger_sentence(trigger, glue))
        yield f"Fails today. {found} {kind_sentence(trigger)}", entry


def _edit(trigger: Trigger, glue: str) -> list[str]:
    inserted = glue.join(trigger.symbols).replace("\\", "\\\\")
    if trigger.place == "start":
        return ["^", inserted + glue]
    if trigger.place == "end":
        return ["$", glue + inserted]
    landmark = re.escape(trigger.place.removeprefix("before:"))
    whole_word = rf"(?<!\S)(?={landmark}(?!\S))"
    return [whole_word if glue else f"(?={landmark})", inserted + glue]


def _of_repeats(result: AuditResult, glue: str) -> Iterator[Remarked]:
    worst = result.repeats.worst if result.repeats and result.automaton is None else None
    if worst and worst.kind == "whole" and worst.changed.interval[0] > _TOLERANCE:
        name = f"a text written {worst.factor} times keeps its answer"
        edit = ["(.+)", glue.join([r"\1"] * worst.factor)]
        entry = Property(name=name, replace=edit, tolerance=_TOLERANCE)
        yield f"Fails today. {trial_sentence(worst)}", entry


def _of_rule(result: AuditResult) -> Iterator[Remarked]:
    fit = result.automaton_fit
    if fit and _acceptor(result):
        longest = result.run.options["max_length"] or fit.fidelity.longest or None
        rejecting, accepting = result.model.class_names or ("0", "1")
        remark = "The rule that the model follows nearly always. Its exceptions fail this."
        for name, file, label in [
            ("what the rule accepts is accepted", "rule.json", accepting),
            ("what the rule rejects is rejected", REJECTED_FILE, rejecting),
        ]:
            yield remark, Property(name=name, words=file, label=label, max_length=longest)
    elif fit and result.automaton is not None:
        yield from _agreeing("rule.json", fit.fidelity)
    elif result.scorecard:
        yield from _agreeing("scorecard.json", result.scorecard.fidelity)


def _agreeing(file: str, fidelity: Fidelity) -> Iterator[Remarked]:
    if not fidelity.words or fidelity.positions:
        return
    lowest, _ = wilson_interval(fidelity.overall * fidelity.words, fidelity.words)
    if (tolerance := math.ceil(100 * (1 - lowest)) / 100) < _LOOSEST_TOLERANCE:
        remark = "It should hold today, and fail for a later release that has learned another rule."
        yield remark, Property(name=f"it still follows {file}", same_as=file, tolerance=tolerance)


def _acceptor(result: AuditResult) -> Automaton | None:
    rule, fit = result.automaton, result.automaton_fit
    if not isinstance(rule, Automaton) or not rule.is_acceptor or not fit or fit.fidelity.positions:
        return None
    # One that gives a single answer leaves one of the two properties with no word.
    return rule if rule.size > 1 else None
