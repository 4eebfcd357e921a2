"""The few findings that open an audit, chosen from all that was measured."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from seqaudit.commands.audit import seriousness
from seqaudit.commands.audit.next_steps import NextSteps
from seqaudit.commands.audit.result import Finding, FindingKind
from seqaudit.commands.audit.rule_findings import (
    exceptions_sentence,
    rule_sentence,
    scorecard_summary,
)
from seqaudit.commands.audit.stages import Measured
from seqaudit.commands.common import robustness_view
from seqaudit.commands.common.accuracy_view import accuracy_sentence
from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.commands.common.slices_view import slice_sentence
from seqaudit.commands.common.triggers_view import kind_sentence, trigger_sentence
from seqaudit.core.words import Bools
from seqaudit.instruments.prediction.outcome import Accuracy
from seqaudit.instruments.robustness.result_types import Change
from seqaudit.instruments.rows import Case, Rows, lead_of
from seqaudit.instruments.triggers.result_types import Flip, Trigger
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.reporting.document import plain_text

MOST_FINDINGS = 7

_OF_ONE_KIND = 2
_SHOWN = 3  # inputs, or pairs of them
_NOTABLE_SHARE = 0.01  # of the rows, for something that the preprocessing drops
_NOTABLE_CHANGES = 0.2


class Weighed(NamedTuple):
    weight: float
    kind: FindingKind
    summary: str
    inputs: Sequence[Case]
    command: str


class Findings:
    def __init__(
        self, found: Measured, given: SearchInputs, accuracy: Accuracy | None, steps: NextSteps
    ) -> None:
        self._found, self._accuracy, self._steps = found, accuracy, steps
        self._oracle, self._examples = given.oracle, given.typed_examples()

    def ranked(self) -> list[Finding]:
        """The rule always has a place among them."""
        rule = list(self._rule())
        others = [*self._answers(), *self._triggers(), *self._slices(), *self._losses()]
        others += [*self._tags(), *self._other_kind(), *self._repeats(), *self._edits()]
        chosen = _heaviest(others, MOST_FINDINGS - len(rule))
        return [
            Finding(severity=seriousness.severity(each.weight), **each._asdict())
            for each in _heaviest([*rule, *chosen], MOST_FINDINGS)
        ]

    @property
    def _follows_automaton(self) -> bool:
        """An edit then changes the answer because the rule says so, which is no finding."""
        return self._found.rule is not None and self._found.rule.fits

    @property
    def _names_next_symbol(self) -> bool:
        model = self._oracle.model
        are_symbols = model.alphabet.positions.keys() >= set(model.class_names or ("",))
        return are_symbols and len(model.labels) > 2 and not isinstance(model, Tagger)

    def _other_kind(self) -> Iterator[Weighed]:
        if self._names_next_symbol and self._accuracy is None:
            summary = (
                "The model's classes are its own symbols, so it probably predicts the next one. "
                "It was audited on its answer after each whole row. With --next-event it is judged "
                "at every position, against the symbol that follows."
            )
            command = self._steps.predict(next_event=True)
            yield Weighed(seriousness.RUN_AS_ANOTHER_KIND, "accuracy", summary, [], command)

    def _answers(self) -> Iterator[Weighed]:
        rows, accuracy, command = self._found.rows, self._accuracy, self._steps.predict()
        if rows is None or accuracy is None:
            return
        labels = rows.examples.labels
        is_wrong = (labels >= 0) & (labels != rows.answers)
        if accuracy.interval[0] <= accuracy.majority < 1 and is_wrong.any():
            lead = "The model is not shown to be better than a constant answer."
            summary = f"{lead} {accuracy_sentence(accuracy)}"
            yield Weighed(
                seriousness.NO_BETTER_THAN_CONSTANT,
                "accuracy",
                summary,
                self._surest(rows, is_wrong),
                command,
            )
        elif weak := {
            x: share for x, share in accuracy.by_label.items() if share.interval[1] < 0.5
        }:
            worst = sorted(weak, key=lambda name: weak[name].interval[1])
            named = [f"{x} ({weak[x].count:,} of {weak[x].of:,} right)" for x in worst[:_SHOWN]]
            more = f" and {len(weak) - _SHOWN} more" if len(weak) > _SHOWN else ""
            summary = f"The model is wrong on most rows labelled {', '.join(named)}{more}."
            is_weak = labels == self._oracle.model.label_names.index(worst[0])
            yield Weighed(
                seriousness.WEAK_CLASS,
                "accuracy",
                summary,
                self._surest(rows, is_wrong & is_weak),
                command,
            )

    def _tags(self) -> Iterator[Weighed]:
        if (tags := self._found.tags) is None or not tags.confusions:
            return
        named = [
            f"{x.label} for {x.expected} ({x.count:,} of {tags.by_label[x.expected].of:,}, first "
            f"at “{x.example}”)"
            for x in tags.confusions[:_SHOWN]
        ]
        summary = (
            f"The model is wrong at {tags.of - tags.count:,} of {tags.of:,} positions. Most often "
            f"it says {'; '.join(named)}."
        )
        yield Weighed(seriousness.WRONG_TAGS, "accuracy", summary, [], self._steps.predict())

    def _triggers(self) -> Iterator[Weighed]:
        if (report := self._found.triggers) is None:
            return
        weight_of = partial(seriousness.of_trigger, is_of_words=bool(report.separator))
        best: dict[str, Trigger] = {}
        for trigger in sorted(report.triggers, key=weight_of, reverse=True):
            is_expected = self._follows_automaton and not trigger.surprising
            if not is_expected and not (self._names_next_symbol and trigger.place == "end"):
                best.setdefault(trigger.source, trigger)
        for trigger in list(best.values())[:_OF_ONE_KIND]:
            summary = plain_text(trigger_sentence(trigger, report.separator))
            if trigger.looks_like_data and not report.separator:  # any words look like the data
                summary += " The new inputs are formed like those of the data."
            summary += (
                f" {kind_sentence(trigger)} That is a fault if the true label stays the same."
            )
            inputs, command = _pairs(trigger.examples), self._steps.check_properties()
            yield Weighed(weight_of(trigger), "trigger", summary, inputs, command)

    def _slices(self) -> Iterator[Weighed]:
        for found in self._found.slices.slices[:_OF_ONE_KIND] if self._found.slices else ():
            command = self._steps.predict()
            if found.is_spec:
                command = self._steps.extract(method="scorecard", within=f"regex:{found.regex}")
            weight = seriousness.of_slice(found)
            yield Weighed(weight, "slice", slice_sentence(found), found.examples[:_SHOWN], command)

    def _losses(self) -> Iterator[Weighed]:
        if (report := self._found.preprocessing) is None:
            return
        notable = [x for x in report.losses if (x.rows.share or 0) >= _NOTABLE_SHARE]
        for loss in sorted(notable, key=seriousness.of_loss, reverse=True)[:_OF_ONE_KIND]:
            inputs = [case for x in loss.examples[:_SHOWN] for case in (x.first, x.second)]
            summary, weight = robustness_view.loss_sentence(loss, report), seriousness.of_loss(loss)
            yield Weighed(weight, "preprocessing", summary, inputs, self._steps.card())

    def _repeats(self) -> Iterator[Weighed]:
        if (report := self._found.repeats) is None:
            return
        if failure := report.failure:
            case = Case(text=failure.text, label="an error", margin=0)
            summary = robustness_view.failure_sentence(failure)
            yield Weighed(seriousness.CRASH, "repeats", summary, [case], self._steps.card())
        worst = report.worst
        if worst and worst.changed.interval[0] > _NOTABLE_CHANGES and not self._follows_automaton:
            summary = robustness_view.trial_sentence(worst)
            summary += " That is a fault if the true label stays the same."
            weight = seriousness.of_repeats(worst)
            inputs, command = _pairs(worst.examples), self._steps.check_properties()
            if worst.kind != "whole" and inputs:  # which no regex of a property can state
                command = self._steps.omit(inputs[1].text)
            yield Weighed(weight, "repeats", summary, inputs, command)

    def _edits(self) -> Iterator[Weighed]:
        report = self._found.edits
        if report and report.examples and not self._follows_automaton:
            weight = seriousness.of_edits(report)
            command = self._steps.omit(report.examples[0].after.text)
            summary = robustness_view.flips_sentence(report)
            yield Weighed(weight, "edits", summary, _pairs(report.examples), command)

    def _rule(self) -> Iterator[Weighed]:
        rule, scorecard = self._found.rule, self._found.scorecard
        if scorecard and (scorecard.lines or rule is None):
            command = self._steps.extract(method="scorecard", max_lines=60)
            shown = scorecard.exceptions[:_SHOWN] if scorecard.lines else ()
            inputs = self._typed([each.text for each in shown])
            summary = scorecard_summary(scorecard, sought_automaton=rule is not None)
            yield Weighed(seriousness.SCORECARD, "rule", summary, inputs, command)
            return
        if rule is None:
            return
        yield Weighed(seriousness.AUTOMATON, "rule", rule_sentence(rule), [], self._steps.extract())
        if rule.fits and rule.exceptions:
            shortest = sorted(rule.exceptions, key=lambda x: (x.near_tie, len(x.word)))[:_SHOWN]
            inputs = self._typed([self._examples.glue.join(each.word) for each in shortest])
            summary = exceptions_sentence(rule)
            yield Weighed(
                seriousness.EXCEPTIONS, "exception", summary, inputs, self._steps.check_rule()
            )

    def _surest(self, rows: Rows, among: Bools) -> list[Case]:
        order = np.argsort(-lead_of(rows.logits, rows.answers), kind="stable")
        return self._typed([rows.examples.texts[row] for row in order[among[order]][:_SHOWN]])

    def _typed(self, texts: Sequence[str]) -> list[Case]:
        return self._examples.confirm(self._oracle, texts)


def _pairs(changes: Sequence[Change | Flip]) -> list[Case]:
    return [case for change in changes[:_SHOWN] for case in (change.before, change.after)]


def _heaviest(findings: Iterable[Weighed], count: int) -> list[Weighed]:
    return sorted(findings, key=lambda each: -each.weight)[:count]
