from dataclasses import dataclass
from typing import Annotated

from seqaudit.commands.base.options import Examples, Flag, Seconds, Use
from seqaudit.commands.common.model_files import IN_OWN_FORMAT
from seqaudit.commands.common.proof_options import PROVABLE, ProofOptions


@dataclass(frozen=True, kw_only=True)
class Options(ProofOptions):
    """Tune a copy of a recurrent network until it is provably right. Exits with 1 without a proof.

    The new weights have the keys and shapes of the old. Without a proof, they are the best that
    were found, or else those given. Without --spec, the network is held to the rule that `extract`
    finds in it. A SPEC that is not regular allows no proof, so only faults are tuned on.
    """

    ORDER = 2
    WRITES = (*ProofOptions.WRITES, IN_OWN_FORMAT)
    KEEPS = (*ProofOptions.KEEPS, IN_OWN_FORMAT)
    USE = Use("Can it be made to? (Or add --spec.)", ("classifier",), PROVABLE)

    examples: Annotated[
        Examples,
        Flag("Words on which it must not get worse: a list, or a table with a `word` column."),
    ] = None
    budget: Annotated[
        Seconds, Flag("The most seconds to spend. A proof ends the work at once.", "Run")
    ] = 600
