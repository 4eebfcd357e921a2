"""The hypotheses that a method went through, and the one that it stands by."""

from dataclasses import dataclass

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Code

_ALL_KEPT_UP_TO = 40  # states
_GROWTH = 1.25


@dataclass(frozen=True)
class Hypothesis:
    """Attributes:
    seconds: When it was proposed.
    counterexample: The shortest of the words that refuted the hypothesis before it.
    """

    automaton: Automaton
    seconds: float
    counterexample: Code | None = None


class Series:
    """Written to as a method runs, so that whatever ends the run finds a result in it.

    Every small hypothesis is kept, of larger ones each that has grown by a quarter, and the last.

    Attributes:
        rules: Pruned hypotheses that were candidates for the rule.
    """

    def __init__(self, budget: Budget) -> None:
        self.hypotheses: list[Hypothesis] = []
        self.rules: list[Automaton] = []
        self.best: Automaton | None = None
        self._budget = budget

    def add(self, automaton: Automaton, counterexample: Code | None = None) -> None:
        report_progress(f"learning: size {automaton.size:,}")
        sizes = [step.automaton.size for step in self.hypotheses[-2:]]
        if len(sizes) == 2 and _ALL_KEPT_UP_TO < sizes[1] < _GROWTH * sizes[0]:
            self.hypotheses.pop()
        self.hypotheses.append(Hypothesis(automaton, self._budget.elapsed, counterexample))
        self.best = self.best or automaton
