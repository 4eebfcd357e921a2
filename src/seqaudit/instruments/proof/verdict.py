"""Searching for a fault and for a proof in turns, until one is found."""

import numpy as np
import torch

from seqaudit.core.budget import StopReason
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.faults.report import FaultReport
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.outcome import Attempt, Outcome, Verdict
from seqaudit.instruments.proof.own_code import Compared
from seqaudit.instruments.proof.prover import Prover
from seqaudit.instruments.proof.refuting import as_typed, evident_fault
from seqaudit.instruments.proof.statement import Statement, checked_network
from seqaudit.models.recurrent.classifier import RecurrentClassifier

# The shares of the budget by which each search for faults, and the prover after it, must end.
_TURNS = ((0.05, 0.1), (0.4, 0.85), (1.0, None))


def verdict_of(
    proof: Proof | None, found: FaultReport, prover: Prover | None, stop_reason: StopReason
) -> Verdict:
    """`prover` made the last attempt at a proof, if the statement is about finite automata."""
    outcome: Outcome = "unknown"
    attempt, proved_length = None, None
    if found.families:
        outcome = "refuted"
    elif proof:
        outcome = "proved"
    elif prover:
        attempt = Attempt(boxes=prover.most_boxes, open_transitions=prover.open_transitions)
        proved_length = None if prover.proved_length < 0 else prover.proved_length
    return Verdict(
        outcome=outcome,
        stop_reason=stop_reason,
        proof=proof.described() if proof else None,
        proved_length=proved_length,
        attempt=attempt,
        **dict(found),
    )


def settle(
    model: RecurrentClassifier,
    statement: Statement | None,
    lockstep: Lockstep,
    examples: Words,
    code: Compared | None,
    rng: np.random.Generator,
) -> tuple[Verdict, Proof | None]:
    """Weights whose code does something else are only searched, since a proof would mislead."""
    if statement is None:
        return _in_turns(lockstep, None, examples, rng)
    verdict, proof = (
        evident_fault(lockstep, statement, code.suspects if code else Words.of([])),
        None,
    )
    if verdict is None:
        prover = None
        if code is None or code.facts.differs_at is None:
            prover = Prover(checked_network(model), statement, lockstep.oracle.budget)
        verdict, proof = _in_turns(lockstep, prover, examples, rng)
    return (verdict if verdict.read_alike else as_typed(verdict, statement)), proof


def _in_turns(
    lockstep: Lockstep, prover: Prover | None, examples: Words, rng: np.random.Generator
) -> tuple[Verdict, Proof | None]:
    budget, searches = lockstep.oracle.budget, list[FaultReport]()
    proof, interrupted = None, False
    for searching, proving in _TURNS if prover else _TURNS[-1:]:
        if not searches or searches[-1].search.stop_reason != "exhausted":
            rounds = 1 if prover and not searches else None
            with budget.until(searching), torch.inference_mode():
                searches.append(find_faults(lockstep, examples, rng, 1, rounds))
        interrupted = searches[-1].search.stop_reason == "interrupted"
        if searches[-1].families or interrupted or not prover:
            break
        if searches[-1].search.stop_reason == "exhausted":
            proving = 1.0  # the search needs no more time
        try:
            proof = prover.prove(proving) if proving else None
        except KeyboardInterrupt:
            interrupted = True
        if proof or interrupted or proving == 1:
            break
    findings = max(
        searches[::-1], key=lambda each: (bool(each.families), each.search.exhaustive_length)
    )
    ending: StopReason = "limit" if proof else searches[-1].search.stop_reason
    return verdict_of(proof, findings, prover, "interrupted" if interrupted else ending), proof
