from dataclasses import dataclass

from seqaudit.commands.base.options import Seconds, Use
from seqaudit.commands.common.proof_options import PROVABLE, ProofOptions


@dataclass(frozen=True, kw_only=True)
class Options(ProofOptions):
    """Prove a recurrent network right on words of every length. Exits with 1 without a proof.

    Without --spec, the network is compared with the rule that `extract` finds in it. The outcome is
    `proved`, `refuted` or `unknown`. Saved, a proof is a folder that `verify` accepts.
    """

    ORDER = 1
    KEEPS = (*ProofOptions.KEEPS, "spec.json", "within.json")
    REPEATS = True
    USE = Use("Does it follow its rule on every input? (Or add --spec.)", ("classifier",), PROVABLE)

    budget: Seconds = 30
