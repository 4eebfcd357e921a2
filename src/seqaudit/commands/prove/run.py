"""`prove`: that a network, as it is, agrees with a specification on words of every length."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.common.proof_inputs import open_claim, spec_figures
from seqaudit.commands.common.properties_options import properties_file
from seqaudit.commands.prove.options import Options
from seqaudit.commands.prove.properties import prove_properties
from seqaudit.commands.prove.result import ProvedProperties, ProveResult
from seqaudit.core.errors import InputError
from seqaudit.core.files import Content
from seqaudit.instruments.proof.verdict import settle
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.folder import model_files, rebuilder


@command(Options)
@full_precision()
def prove(options: Options) -> ProveResult | ProvedProperties:
    if (path := properties_file(options.spec, options.properties)) is not None:
        return prove_properties(options, path)
    if options.data is not None or options.text_column is not None:
        raise InputError("--data and --text-column go with --properties. Here, give --examples.")
    return _prove_spec(options)


def _prove_spec(options: Options) -> ProveResult:
    inputs = open_claim(options)
    given, network, statement = inputs.given, inputs.network, inputs.statement
    verdict, proof = settle(
        network, statement, inputs.lockstep, given.examples, inputs.code, given.rng
    )
    result = ProveResult(**dict(verdict), **inputs.result_fields())
    result.holding(network, rebuilder(network)).certify(proof)

    def files() -> dict[str, Content]:
        if result.failed:
            return {}
        return {**model_files(network.tensors, network.card), **result.certificate()}

    return result.attach(files, lambda: spec_figures(statement))
