"""`prove --properties`: a proof of each `words` property that holds, and a check of the rest."""

from dataclasses import replace
from typing import NamedTuple

import torch

from seqaudit.commands.common.proof_claims import property_statement
from seqaudit.commands.common.proof_inputs import (
    compared,
    open_for_proof,
    searching,
    with_code_caveat,
    with_finite_budget,
)
from seqaudit.commands.common.proof_symbols import reading_unknown
from seqaudit.commands.common.properties import open_properties
from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.commands.prove.options import Options
from seqaudit.commands.prove.result import ProvedProperties
from seqaudit.core.budget import Budget, StopReason, report_progress
from seqaudit.core.files import Content, PathLike
from seqaudit.instruments.extraction.faults.report import Fault
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.certificate_files import certificate_files
from seqaudit.instruments.proof.outcome import CodeComparison, Outcome, least_assuring
from seqaudit.instruments.proof.refuting import lockstep_of
from seqaudit.instruments.proof.statement import Statement
from seqaudit.instruments.proof.understood import provable
from seqaudit.instruments.proof.verdict import settle
from seqaudit.instruments.properties.claim import Claim, judge_all
from seqaudit.instruments.properties.result_types import PropertyFault, PropertyVerdict
from seqaudit.models.folder import model_files
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_MEASURING_SHARE = 0.15
_CHECKING_SHARE = 0.25  # kept for the properties that no proof is tried for
_LEAST_SECONDS = 0.05
_MOST_FAULTS = 5

_NOT_FINITE = "A proof needs finite automata for `words` and --within, or a small `max_length`."


class _Attempt(NamedTuple):
    verdict: PropertyVerdict
    proof: Proof | None
    code: CodeComparison | None


def prove_properties(options: Options, path: PathLike) -> ProvedProperties:
    options = with_finite_budget(options)
    opened = open_properties(
        options, path, options.data, options.text_column, open_for_proof(options)
    )
    given, clock = opened.given, Budget(options.budget)
    network = reading_unknown(provable(given.oracle.model))
    limits = {"within": options.within, "max_length": options.max_length}
    languages = [claim for claim in opened.claims if claim.kind == "words"]
    statements = {
        claim.name: property_statement(
            network, claim.entry, opened.path, options.threshold, Budget(), **limits
        )
        for claim in languages
    }

    # Random words come first, since they give the rate, and most false properties fail on them.
    verdicts = _judged(languages, given, _MEASURING_SHARE * options.budget, 0)
    hopeful = {
        name: statement
        for name, statement in statements.items()
        if statement and not verdicts[name].faults
    }
    others = [claim for claim in opened.claims if claim.name not in hopeful]
    attempts = list[_Attempt]()
    for name, statement in hopeful.items():
        if _stop_reason(verdicts) == "interrupted":
            verdicts[name] = _unknown(verdicts[name], "No proof was tried.")
            continue
        report_progress(f"proving {name}")
        left = clock.left - (_CHECKING_SHARE * options.budget if others else 0)
        budget = Budget(max(left / (len(hopeful) - len(attempts)), _LEAST_SECONDS))
        own = replace(given, oracle=given.oracle.with_budget(budget))
        attempts.append(_attempt(own, network, statement, verdicts[name]))
        verdicts[name] = attempts[-1].verdict
    if _stop_reason(verdicts) == "interrupted":
        others = [claim for claim in others if claim.name not in verdicts]
        verdicts |= _judged(others, given, _LEAST_SECONDS, 0)
    else:
        verdicts |= _judged(others, given, clock.left, _MOST_FAULTS)
    for name in statements:
        if statements[name] is None and verdicts[name].outcome == "none found":
            verdicts[name] = _unknown(verdicts[name], _NOT_FINITE)

    proofs = {each.verdict.name: each.proof for each in attempts if each.proof}
    code = least_assuring([each.code for each in attempts if each.code])
    result = ProvedProperties(
        outcome=_outcome(verdicts),
        properties=[verdicts[claim.name] for claim in opened.claims],
        proofs={name: proof.described() for name, proof in proofs.items()},
        code=code,
        model=with_code_caveat(given.model_facts(), code),
        stop_reason=_stop_reason(verdicts),
        run=given.run({"text_column": options.text_column}, opened.files),
    )

    def files() -> dict[str, Content]:
        if not proofs:
            return {}
        return {
            **model_files(network.tensors, network.card),
            **certificate_files([*proofs.values()]),
        }

    return result.attach(files)


@torch.inference_mode()
def _judged(
    claims: list[Claim], given: SearchInputs, seconds: float, max_faults: int
) -> dict[str, PropertyVerdict]:
    if not claims:
        return {}
    oracle = given.oracle.with_budget(Budget(max(seconds, _LEAST_SECONDS)))
    return {each.name: each for each in judge_all(claims, oracle, given.rng, None, max_faults)}


def _attempt(
    given: SearchInputs,
    network: RecurrentClassifier,
    statement: Statement,
    measured: PropertyVerdict,
) -> _Attempt:
    glue = given.typed_examples().glue
    given = searching(given, network, statement)
    code, lockstep = compared(given, network, statement), lockstep_of(given.oracle, statement)
    found, proof = settle(network, statement, lockstep, given.examples, code, given.rng)
    changes: dict[str, object] = {
        "stop_reason": found.stop_reason,
        "seconds": round(measured.seconds + given.oracle.budget.elapsed, 3),
    }
    if proof:
        changes |= {"outcome": "proved", "notes": ()}
    elif found.faults:
        changes["faults"] = [_as_property_fault(each, network, glue) for each in found.faults]
        changes["outcome"] = measured.outcome if measured.tolerance else "fails"
    else:
        changes["search"] = found.search
        length = found.proved_length
        known = "" if length is None else f" It is proved for words of up to {length} symbols."
        measured = _unknown(measured, f"Neither a proof nor a fault was found.{known}")
    return _Attempt(measured.model_copy(update=changes), proof, code.facts if code else None)


def _unknown(verdict: PropertyVerdict, why: str) -> PropertyVerdict:
    return verdict.model_copy(update={"outcome": "unknown", "notes": (*verdict.notes, why)})


def _as_property_fault(fault: Fault, model: RecurrentClassifier, glue: str) -> PropertyFault:
    names = dict(zip(model.labels, model.label_names, strict=True))
    return PropertyFault(
        word=fault.word,
        text=glue.join(fault.word),
        model=names[fault.model],
        expected=names[fault.expected],
        margin=round(fault.margin, 6),
        near_tie=fault.near_tie,
    )


def _outcome(verdicts: dict[str, PropertyVerdict]) -> Outcome:
    outcomes = {each.outcome for each in verdicts.values()}
    return "refuted" if "fails" in outcomes else "proved" if outcomes == {"proved"} else "unknown"


def _stop_reason(verdicts: dict[str, PropertyVerdict]) -> StopReason:
    reasons = {each.stop_reason for each in verdicts.values()}
    return (
        "interrupted" if "interrupted" in reasons else "budget" if "budget" in reasons else "limit"
    )
