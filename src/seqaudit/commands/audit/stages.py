"""The instruments of an audit, one after another, each within its share of the budget."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

import numpy as np

from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.commands.extract.options import Options as ExtractOptions
from seqaudit.commands.extract.result import RuleResult
from seqaudit.commands.extract.rule import learned_rule
from seqaudit.commands.extract.scorecard import scorecard_of
from seqaudit.core.budget import Budget, OutOfTime, StopReason, report_progress
from seqaudit.core.errors import InputError
from seqaudit.instruments.extraction.sampling import MANY_SYMBOLS
from seqaudit.instruments.prediction.outcome import Accuracy
from seqaudit.instruments.prediction.scoring import accuracy_of
from seqaudit.instruments.robustness.discards import find_discards
from seqaudit.instruments.robustness.flips import find_flips
from seqaudit.instruments.robustness.repeats import try_repeats
from seqaudit.instruments.robustness.result_types import DiscardReport, FlipReport, RepeatReport
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.slices.result_types import SliceReport
from seqaudit.instruments.slices.search import find_slices
from seqaudit.instruments.surrogates.result_types import ScorecardFit
from seqaudit.instruments.triggers.finder import find_triggers
from seqaudit.instruments.triggers.result_types import TriggerReport
from seqaudit.models.capabilities.tagger import Tagger

# Quick parts come first, so that Ctrl-C keeps the most. Time that one leaves goes to the rest.
_WEIGHTS = {"preprocessing": 1, "slices": 2, "repeats": 1, "edits": 2, "triggers": 7, "rule": 9}
_ANSWERS_SHARE = 0.2
_FEW_QUERIES = 20_000  # in the whole budget
_LEAST_SECONDS = 0.001


class _Report(Protocol):
    @property
    def stop_reason(self) -> StopReason: ...


R = TypeVar("R", bound=_Report)


@dataclass
class Measured:
    """What the instruments have found so far."""

    rows: Rows | None = None
    tags: Accuracy | None = None
    preprocessing: DiscardReport | None = None
    slices: SliceReport | None = None
    repeats: RepeatReport | None = None
    edits: FlipReport | None = None
    triggers: TriggerReport | None = None
    rule: RuleResult | None = None
    scorecard: ScorecardFit | None = None
    cut_short: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def stop_reason(self) -> StopReason:
        if self.interrupted:
            return "interrupted"
        return "budget" if self.cut_short else "settled"


class Stages:
    def __init__(self, given: SearchInputs) -> None:
        self._given = given
        self._waiting = dict(_WEIGHTS)
        self._found = Measured()
        self._is_slow = False

    def run(self) -> Measured:
        found = self._found
        if isinstance(self._given.oracle.model, Tagger):
            found.tags = self._tags()
            self._pass_over("the model answers at each position, and this part takes whole texts")
        elif len(rows := self._answers()):
            found.rows = rows
            self._examine(rows)
        else:
            self._pass_over("the model answered no row in the time")
        self._find_rule()
        return found

    def _find_rule(self) -> None:
        found, options = self._found, ExtractOptions(self._given.reader)
        if self._is_slow and self._given.oracle.symbols > MANY_SYMBOLS:
            found.not_run["automaton"] = "the model is too slow for one over so many symbols"
            found.scorecard = self._stage("rule", lambda own: scorecard_of(own, options))
        else:
            found.rule = self._stage("rule", lambda own: learned_rule(own, options))
            found.scorecard = found.rule.scorecard if found.rule else None

    def _answers(self) -> Rows:
        report_progress("answering the rows")
        given = self._with_time(self._given.oracle.budget.left * _ANSWERS_SHARE)
        rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
        affordable = len(rows) * self._given.oracle.budget.seconds / given.oracle.budget.elapsed
        self._is_slow = affordable < _FEW_QUERIES
        return rows

    def _tags(self) -> Accuracy | None:
        given = self._with_time(self._given.oracle.budget.left * _ANSWERS_SHARE)
        model, answers = given.oracle.model, np.zeros(0, np.int64)
        with suppress(OutOfTime):
            for part in given.examples.growing_pieces():
                answers = np.append(answers, given.oracle.ask_positions(part).labels)
        labels = given.typed_examples().labels[: len(answers)]
        symbols = [model.alphabet.symbols[x] for x in given.examples.flat().tolist()]
        return accuracy_of(answers, labels, symbols, model.label_names)

    def _examine(self, rows: Rows) -> None:
        found, domain = self._found, self._given.domain
        found.preprocessing = self._stage(
            "preprocessing", lambda own: find_discards(own.oracle, rows, domain, own.rng)
        )
        truncation = found.preprocessing.truncation if found.preprocessing else None
        found.slices = self._stage(
            "slices", lambda own: find_slices(own.oracle, rows, own.rng, truncation)
        )
        found.repeats = self._stage(
            "repeats", lambda own: try_repeats(own.oracle, rows, domain, own.rng)
        )
        found.edits = self._stage(
            "edits", lambda own: find_flips(own.oracle, rows, domain, own.rng)
        )
        found.triggers = self._stage(
            "triggers", lambda own: find_triggers(own.oracle, domain, rows, own.rng)
        )

    def _stage(self, name: str, work: Callable[[SearchInputs], R]) -> R | None:
        """A part that fails loses nothing that the others found."""
        found, share = self._found, self._waiting[name] / sum(self._waiting.values())
        del self._waiting[name]
        report = None
        try:
            if not found.interrupted:
                report_progress(f"auditing: {name}")
                report = work(self._with_time(self._given.oracle.budget.left * share))
        except KeyboardInterrupt:
            found.interrupted = True
        except OutOfTime:
            found.cut_short.append(name)
        except InputError as error:
            found.not_run[name] = str(error).rstrip(".")
        if report is None and found.interrupted:
            found.not_run[name] = "the run was interrupted"
        elif report is not None and report.stop_reason == "interrupted":
            found.interrupted = True
        elif report is not None and report.stop_reason == "budget":
            found.cut_short.append(name)
        return report

    def _with_time(self, seconds: float) -> SearchInputs:
        """Each part has its own random numbers, so one that is cut short changes no other."""
        oracle = self._given.oracle.with_budget(Budget(max(seconds, _LEAST_SECONDS)))
        rng: np.random.Generator = self._given.rng.spawn(1)[0]
        return replace(self._given, oracle=oracle, rng=rng)

    def _pass_over(self, reason: str) -> None:
        self._found.not_run |= {name: reason for name in self._waiting if name != "rule"}
        self._waiting = {"rule": 1}
