"""`verify`: check a proof again, by arithmetic, against the weights and the specification."""

import os
from pathlib import Path
from typing import Unpack

from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.commands.common.load import ModelKeywords, open_classifier
from seqaudit.commands.common.proof_result import spec_figure
from seqaudit.commands.common.spec import name_of, open_domain, open_reference
from seqaudit.core.budget import Budget
from seqaudit.core.files import PathLike
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.proof.certificate import HEADER_FILE, Proof, read_certificate
from seqaudit.instruments.proof.checker.induction import Invalid
from seqaudit.instruments.proof.statement import Statement, checked_network, provable
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.conventions.card import card_beside
from seqaudit.models.sources import WEIGHTS_FILE


def verify(
    directory: PathLike,
    *,
    model: object | None = None,
    spec: object | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    seed: int = 0,
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Check the proof in a folder that `prove`, `repair` or `train --certified` wrote.

    The result's `outcome` is `proved` or `invalid`. Each option replaces the folder's own part of
    the claim, so that the proof is checked against what you really use.

    Args:
        model: The deployed weights. Unless they name their symbols, they are read as the folder's.
        spec: Your own specification.
        threshold: The probability above which the model accepts.
        max_length: Claim only words up to this length.
        within: Claim only words that this SPEC accepts.
        seed: Recorded only: nothing here is random.
    """
    folder, budget = Path(directory), Budget()
    options: Fields = {"folder": str(folder), "spec": name_of(spec), "within": name_of(within)}
    options |= {"threshold": threshold, "max_length": max_length, "seed": seed}
    inputs = {"spec": spec, "within": within}
    if (folder / "result.json").is_file() and not (folder / HEADER_FILE).exists():
        fields = _invalid("The run that wrote this folder left no proof in it.")
        return Result("verify", fields | provenance(None, 0, options), failed=True)

    certificate = read_certificate(folder)
    header, network = certificate.header, _open_model(folder, model, model_options)
    if network.unknown_token and len(certificate.spec.alphabet) == len(network.alphabet) + 1:
        network = network.covering([certificate.spec.alphabet.symbols])[0]
    network = provable(network)
    if threshold is None and network.is_acceptor and (model is None or network.threshold == 0.5):
        threshold = header.threshold  # unless the deployed model states one of its own
    oracle = Oracle(network, budget, threshold)
    longest = header.max_length if max_length is None else max_length
    domain = open_domain(network, longest, certificate.within if within is None else within, budget)
    own_spec = certificate.spec if spec is None else spec
    reference = open_reference(own_spec, oracle, model_options, "cpu")
    statement = Statement.of(network, reference, domain, oracle.threshold)
    try:
        if statement is None:
            raise Invalid("The specification is not a finite automaton, so no proof is about it.")
        proof = Proof.checked(checked_network(network), statement, certificate.boxes, budget)
        fields = {"outcome": "proved", "reason": None, "proof": proof.to_dict()}
    except Invalid as error:
        fields = _invalid(str(error))
    fields["given"] = {"model": model is not None, "spec": spec is not None}
    fields |= provenance(network, budget.elapsed, options, inputs)
    failed = fields["outcome"] != "proved"
    return Result("verify", fields, failed=failed, figures=lambda: spec_figure(statement))


def _invalid(reason: str) -> Fields:
    return {"outcome": "invalid", "reason": reason, "proof": None}


def _open_model(folder: Path, model: object | None, options: ModelKeywords) -> Classifier:
    if model is None:
        return open_classifier(folder, options)
    described = any(options.get(name) for name in ("alphabet", "symbols", "vocab", "card"))
    if isinstance(model, str | os.PathLike):
        described |= os.path.isdir(model) or os.path.isfile(card_beside(Path(model)))  # noqa: PTH112, PTH113
    if not described and not isinstance(model, Classifier):
        options = {**options, "card": card_beside(folder / WEIGHTS_FILE)}
    return open_classifier(model, options)
