"""Searching for a fault and for a proof in turns, until one is found."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import StopReason
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.faults.report import FaultReport
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.prover import Prover

Outcome = Literal["proved", "refuted", "unknown"]

# The shares of the budget by which each search for faults, and the prover after it, must end.
_TURNS = ((0.05, 0.1), (0.4, 0.85), (1.0, None))


@dataclass(frozen=True, eq=False)
class Verdict:
    """Attributes:
    prover: The last attempt at a proof; None if the statement is not about finite automata.
    """

    proof: Proof | None
    findings: FaultReport
    prover: Prover | None
    stop_reason: StopReason

    @property
    def outcome(self) -> Outcome:
        return "refuted" if self.findings.families else "proved" if self.proof else "unknown"

    def to_dict(self, alphabet: Alphabet) -> dict[str, Any]:
        attempt = None
        if self.prover is not None and self.outcome == "unknown":
            attempt = {
                "boxes": self.prover.most_boxes,
                "open_transitions": [
                    {
                        "state": step.state,
                        "after": list(alphabet.decode(step.access)),
                        "symbols": list(alphabet.decode(step.symbols)),
                        "target": step.target,
                    }
                    for step in self.prover.open_transitions
                ],
            }
        length = self.prover.proved_length if self.prover and attempt else -1
        return {
            "outcome": self.outcome,
            "stop_reason": self.stop_reason,
            "proof": self.proof and self.proof.to_dict(),
            "proved_length": None if length < 0 else length,
            "attempt": attempt,
            **self.findings.model_dump(mode="json"),
        }


def decide(
    lockstep: Lockstep, prover: Prover | None, examples: Words, rng: np.random.Generator
) -> Verdict:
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
    return Verdict(proof, findings, prover, "interrupted" if interrupted else ending)
