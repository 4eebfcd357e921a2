"""`verify`: check a proof again, by arithmetic, against the weights and the specification."""

import os
from pathlib import Path

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ClassifierFacts, Run
from seqaudit.commands.common.load import open_classifier
from seqaudit.commands.common.proof_inputs import spec_figures
from seqaudit.commands.common.spec import name_of, open_domain, open_reference
from seqaudit.commands.verify.options import Options
from seqaudit.commands.verify.result import Given, VerifyResult
from seqaudit.core.budget import Budget
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.proof.certificate import HEADER_FILE, Certificate, Proof, read_certificate
from seqaudit.instruments.proof.checker.induction import Invalid
from seqaudit.instruments.proof.statement import Statement, checked_network, provable
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.conventions.card import card_beside
from seqaudit.models.sources import WEIGHTS_FILE


@command(Options)
def verify(options: Options) -> VerifyResult:
    folder, budget = Path(options.directory), Budget()
    inputs = {"spec": options.spec, "within": options.within}
    recorded = {"folder": str(folder), **options.recorded("directory")}
    recorded |= {name: name_of(spec) for name, spec in inputs.items()}
    if (folder / "result.json").is_file() and not (folder / HEADER_FILE).exists():
        reason = "The run that wrote this folder left no proof in it."
        return VerifyResult(outcome="invalid", reason=reason, proof=None, run=Run.of(0, recorded))

    certificate = read_certificate(folder)
    network = _open_model(folder, options)
    if network.unknown_token and len(certificate.spec.alphabet) == len(network.alphabet) + 1:
        network = network.covering([certificate.spec.alphabet.symbols])[0]
    network = provable(network)
    statement = _statement(network, certificate, options, budget)
    proof, problem = None, None
    try:
        if statement is None:
            raise Invalid("The specification is not a finite automaton, so no proof is about it.")
        proof = Proof.checked(checked_network(network), statement, certificate.boxes, budget)
    except Invalid as error:
        problem = str(error)
    result = VerifyResult(
        outcome="proved" if proof else "invalid",
        reason=problem,
        proof=proof.described() if proof else None,
        given=Given(model=options.model is not None, spec=options.spec is not None),
        model=ClassifierFacts.of_classifier(network),
        run=Run.of(budget.elapsed, recorded, inputs, network.description),
    )
    return result.attach(figure_data=lambda: spec_figures(statement))


def _statement(
    network: Classifier, certificate: Certificate, options: Options, budget: Budget
) -> Statement | None:
    """The certificate's claim, with the parts that the options replace."""
    header, threshold = certificate.header, options.threshold
    has_own_threshold = options.model is not None and network.threshold != 0.5
    if threshold is None and network.is_acceptor and not has_own_threshold:
        threshold = header.threshold
    longest = header.max_length if options.max_length is None else options.max_length
    within = certificate.within if options.within is None else options.within
    spec = certificate.spec if options.spec is None else options.spec
    oracle = Oracle(network, budget, threshold)
    domain = open_domain(network, longest, within, budget)
    reference = open_reference(spec, oracle, options.of_model(), "cpu")
    return Statement.of(network, reference, domain, oracle.threshold)


def _open_model(folder: Path, options: Options) -> Classifier:
    model, reading = options.model, options.of_model()
    if model is None:
        return open_classifier(folder, reading)
    described = bool(reading.keys() & {"alphabet", "symbols", "vocab", "card"})
    if isinstance(model, str | os.PathLike):
        described |= os.path.isdir(model) or os.path.isfile(card_beside(Path(model)))  # noqa: PTH112, PTH113
    if not described and not isinstance(model, Classifier):
        reading["card"] = card_beside(folder / WEIGHTS_FILE)
    return open_classifier(model, reading)
