"""Repair toward a SPEC that covers only part of the inputs, with a proof where one can be had."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, StopReason
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.keeping.completion import completed, lockstep_of
from seqaudit.instruments.keeping.kept import KeptWords, answers_of, oracle_like
from seqaudit.instruments.keeping.language import LanguageDemand
from seqaudit.instruments.keeping.tuning import Tuned, Tuner
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.checker.induction import Invalid
from seqaudit.instruments.proof.outcome import RepairMethod
from seqaudit.instruments.proof.panel import Panel, WordDraw
from seqaudit.instruments.proof.prover import Prover
from seqaudit.instruments.proof.repair import Candidate, Repair, Repaired
from seqaudit.instruments.proof.statement import Statement, checked_network
from seqaudit.instruments.proof.understood import provable
from seqaudit.instruments.proof.verdict import verdict_of

_SHARE = 0.75  # of the time that is left, for each stage
_PROOF_SECONDS = 10.0
_SEARCH_ROUNDS = 3


class PartialRepair:
    """Tuning until boxes close makes a network into an automaton, and so is tried only if the
    network acts like one on the other words. Any other is tuned on faults and on kept words."""

    def __init__(
        self,
        old: Oracle,
        draw: WordDraw,
        statement: Statement | None,
        kept: KeptWords,
        rng: np.random.Generator,
    ) -> None:
        self._old, self._draw, self._statement, self._kept = old, draw, statement, kept
        self._network, self._budget, self._rng = provable(old.model), old.budget, rng
        self._demand = LanguageDemand(draw.reference, draw.domain, self._drawn, draw.examples, rng)
        self._prover: Prover | None = None

    def run(self, rule_on: Callable[[Words], Automaton]) -> Repaired:
        """`rule_on` extracts the model's rule for all inputs, from words like those given."""
        # Each stage has a budget of its own, and what lies between them must not be cut short.
        with self._budget.until(0, np.inf):
            for done in self._closed(rule_on):
                is_kept = self._kept.seem_kept_by(oracle_like(self._old, done.after.model))
                if done.verdict.stop_reason == "interrupted" or (done.after.proof and is_kept):
                    return done
            return self._tuned()

    def _closed(self, rule_on: Callable[[Words], Automaton]) -> Iterator[Repaired]:
        statement, draw = self._statement, self._draw
        if statement is None:
            return
        whole = replace(statement, within=None, max_length=None)
        if not self._spec_is_whole and not self._fits(whole):
            whole = completed(statement, rule_on(self._kept.tuning))
            if not self._fits(whole):
                return
        lockstep = Lockstep(self._staged(), draw.reference, draw.domain)
        first = Repair(self._network, lockstep, statement, draw.examples, self._rng).run()
        yield first
        if draw.reference.automaton is None:
            return
        # The boxes of a claim about all words also serve for the claim about some.
        lockstep = lockstep_of(whole, self._staged())
        done = Repair(self._network, lockstep, whole, draw.examples, self._rng).run()
        if done.verdict.stop_reason == "interrupted":
            yield unchanged(first, "interrupted")
        elif done.after.proof and (proof := self._narrowed(done.after, statement)):
            after = self._candidate(oracle_like(self._old, done.after.model), "boxes", first.panel)
            verdict = verdict_of(proof, after.findings, None, "limit")
            yield Repaired(
                first.before, replace(after, proof=proof), verdict, first.panel, done.steps
            )

    @property
    def _spec_is_whole(self) -> bool:
        """Whether its own answers are the labels of the other words."""
        last = self._kept.held_back[-1]
        return last.source == "drawn" and bool((last.labels != UNLABELLED).any())

    def _fits(self, whole: Statement) -> bool:
        words = self._kept.tuning
        words = words[~self._draw.domain.contains(words)]
        differs = whole.product.classify(words) != answers_of(self._old, words)
        return bool(differs.sum() <= self._kept.max_loss * len(words))

    def _narrowed(self, whole: Candidate, statement: Statement) -> Proof | None:
        assert whole.proof is not None
        with suppress(Invalid):
            network = checked_network(whole.model)
            return Proof.checked(network, statement, whole.proof.boxes, Budget())
        return None

    def _tuned(self) -> Repaired:
        panel = Panel.drawn(self._draw, self._rng)
        before = after = self._candidate(self._old, "unchanged", panel)
        tuned = Tuned(None, 0, "limit")
        try:
            after = self._proved(before)
            if not after.proof:
                old = self._staged()
                tuned = Tuner(old, old.model.tuning(), [self._demand], self._kept, self._rng).run()
            if tuned.model is not None:
                self._prover = None
                after = self._candidate(oracle_like(self._old, tuned.model), "faults", panel)
                after = after if tuned.stop_reason == "interrupted" else self._proved(after)
        except KeyboardInterrupt:
            tuned = replace(tuned, stop_reason="interrupted")
        stop_reason = "limit" if after.proof else tuned.stop_reason
        verdict = verdict_of(after.proof, after.findings, self._prover, stop_reason)
        return Repaired(before, after, verdict, panel, tuned.steps)

    def _drawn(self, count: int, rng: np.random.Generator) -> Words:
        return Words.stack([self._draw.typical(count, rng), self._draw.long(count // 16, rng)])

    def _candidate(self, oracle: Oracle, method: RepairMethod, panel: Panel) -> Candidate:
        findings = self._demand.search(oracle, self._rng, _SEARCH_ROUNDS)
        return Candidate(provable(oracle.model), method, panel.errors(oracle), findings)

    def _proved(self, candidate: Candidate) -> Candidate:
        if candidate.findings.search.stop_reason == "interrupted":
            raise KeyboardInterrupt
        if self._statement is None or candidate.findings.families:
            return candidate
        budget = Budget(min(_PROOF_SECONDS, self._staged().budget.seconds))
        self._prover = Prover(checked_network(candidate.model), self._statement, budget)
        return replace(candidate, proof=self._prover.prove(1.0))

    def _staged(self) -> Oracle:
        left = self._budget.seconds - self._budget.elapsed
        return self._old.with_budget(Budget(max(0.01, _SHARE * left)))


def unchanged(done: Repaired, stop_reason: StopReason) -> Repaired:
    """The same run, with its new weights thrown away."""
    verdict = verdict_of(None, done.before.findings, None, stop_reason)
    return replace(done, after=done.before, verdict=verdict)
