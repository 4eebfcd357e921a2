from dataclasses import dataclass

from seqaudit.commands.base.options import Seconds, TextColumn, Use
from seqaudit.commands.common.proof_options import PROVABLE, ProofOptions
from seqaudit.commands.common.properties_options import Properties, PropertyData


@dataclass(frozen=True, kw_only=True)
class Options(ProofOptions):
    """Prove a recurrent network right on words of every length. Exits with 1 without a proof.

    Without --spec, the network is compared with the rule that `extract` finds in it. The outcome is
    `proved`, `refuted` or `unknown`. Saved, a proof is a folder that `verify` accepts.

    With --properties, each `words` property is `proved`, `fails` or stays `unknown`. The other
    kinds cannot be proved, and are measured as `check` does. The status is 0 only if something is
    proved, and nothing fails or is unknown.
    """

    ORDER = 1
    KEEPS = (*ProofOptions.KEEPS, "spec.json", "within.json")
    REPEATS = True
    USE = Use("Does it follow its rule on every input? (Or add --spec.)", ("classifier",), PROVABLE)

    properties: Properties = None
    data: PropertyData = None
    text_column: TextColumn = None
    budget: Seconds = 30
