from seqaudit.commands.common.proof_result import ProofResult


class ProveResult(ProofResult):
    """Saved with a proof, it is a folder that holds the weights and their certificate."""

    command: str = "prove"
