"""`verify`: check a proof again, by arithmetic, against the weights and the specification."""

import os
from collections.abc import Sequence
from pathlib import Path

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ClassifierFacts, Run
from seqaudit.commands.common.load import open_classifier
from seqaudit.commands.common.proof_inputs import spec_figures, with_code_caveat
from seqaudit.commands.common.spec import name_of
from seqaudit.commands.verify.claims import Finding, Verifier
from seqaudit.commands.verify.options import Options
from seqaudit.commands.verify.result import Checked, Given, VerifyResult
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.data.properties import PropertyFile
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.proof.certificate_files import HEADER_FILE, Certificate, read_certificate
from seqaudit.instruments.proof.outcome import least_assuring
from seqaudit.instruments.proof.understood import provable
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.conventions.card import card_beside
from seqaudit.models.sources import WEIGHTS_FILE


@command(Options)
def verify(options: Options) -> VerifyResult:
    folder, budget = Path(options.directory), Budget()
    if options.spec is not None and options.properties is not None:
        raise InputError("Give --spec or --properties, but not both.")
    at_least(0, max_length=options.max_length)
    inputs = {"spec": options.spec, "within": options.within, "properties": options.properties}
    recorded = {"folder": str(folder), **options.recorded("directory")}
    recorded |= {name: name_of(spec) for name, spec in inputs.items()}
    if (folder / "result.json").is_file() and not (folder / HEADER_FILE).exists():
        reason = "The run that wrote this folder left no proof in it."
        return VerifyResult(outcome="invalid", reason=reason, proof=None, run=Run.of(0, recorded))

    certificates = read_certificate(folder)
    opened, is_borrowing = _open_model(folder, options)
    network = provable(opened)
    Oracle(network, budget, options.threshold)  # which refuses a threshold that cannot apply
    verifier = Verifier(network, options, options.model is not None and not is_borrowing, budget)
    findings = _findings(verifier, certificates, options)
    checked = [each.checked for each in findings]
    is_whole = checked[0].name is None
    problem = _problem(checked)
    code = least_assuring([each.code for each in findings if each.code])
    result = VerifyResult(
        outcome="invalid" if problem else "proved",
        reason=problem,
        proof=checked[0].proof if is_whole else None,
        limits=list(dict.fromkeys(limit for each in checked for limit in each.limits)),
        properties=None if is_whole else checked,
        given=Given(
            model=options.model is not None,
            spec=options.spec is not None or options.properties is not None,
            card=not is_borrowing,
        ),
        model=with_code_caveat(ClassifierFacts.of_classifier(network), code),
        run=Run.of(budget.elapsed, recorded, inputs, network.description),
    )
    return result.attach(
        figure_data=lambda: spec_figures(findings[0].statement if is_whole else None)
    )


def _findings(
    verifier: Verifier, certificates: Sequence[Certificate], options: Options
) -> list[Finding]:
    if options.spec is not None:
        return [verifier.check(certificates[0])]
    if options.properties is None:
        return [verifier.check(certificate) for certificate in certificates]
    findings = []
    for entry in PropertyFile.read(options.properties).properties:
        if entry.kind != "words":
            findings.append(Finding(Checked(name=entry.name, outcome="not provable")))
            continue
        # Boxes prove whatever the checker finds that they prove, so a property may be renamed.
        named = [each for each in certificates if each.name == entry.name]
        for certificate in named or certificates:
            if (found := verifier.check(certificate, entry)).checked.proof:
                break
        if not named and not found.checked.proof and certificates[0].name is not None:
            reason = "The folder has no proof of a property with this name."
            found = Finding(Checked(name=entry.name, outcome="invalid", reason=reason))
        findings.append(found)
    return findings


def _problem(checked: Sequence[Checked]) -> str | None:
    for each in checked:
        if each.outcome == "invalid":
            return each.reason if each.name is None else f"“{each.name}”: {each.reason}"
    if not any(each.proof for each in checked):
        return "The file has no `words` property, and no other kind can be proved."
    return None


def _open_model(folder: Path, options: Options) -> tuple[Classifier, bool]:
    """The model, and whether it is the caller's but was read by the folder's card."""
    model, reading = options.model, options.of_model()
    if model is None:
        return open_classifier(folder, reading), False
    described = bool(reading.keys() & {"alphabet", "symbols", "vocab", "card"})
    if isinstance(model, str | os.PathLike):
        described |= os.path.isdir(model) or os.path.isfile(card_beside(Path(model)))  # noqa: PTH112, PTH113
    is_borrowing = not described and not isinstance(model, Classifier)
    if is_borrowing:
        reading["card"] = card_beside(folder / WEIGHTS_FILE)
    return open_classifier(model, reading), is_borrowing
