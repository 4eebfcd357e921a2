from dataclasses import dataclass
from typing import Annotated, Literal

from seqaudit.commands.base.options import (
    DataSource,
    Examples,
    Flag,
    LabelColumn,
    LabelMap,
    Seconds,
    TextColumn,
    Use,
)
from seqaudit.commands.common.model_files import IN_OWN_FORMAT
from seqaudit.commands.common.proof_options import PROVABLE, ProofOptions
from seqaudit.commands.common.properties_options import Properties, PropertyData

MAX_LOSS = 0.01


@dataclass(frozen=True, kw_only=True)
class Options(ProofOptions):
    """Tune a copy of a network until it does what you state, and keep its other answers.

    With --properties, any network that gives gradients is tuned, and it exits with 1 unless all of
    them then pass. With --spec, a recurrent network is tuned until it is provably right, and it
    exits with 1 without a proof. With neither, the network is held to the rule that `extract` finds
    in it. A SPEC that is not regular allows no proof, so only faults are tuned on.

    Where tuning toward a SPEC for all words stalls, its automaton is compiled in place of the
    weights. The new weights have the keys of the old, and without a graft their shapes. If they
    cost more than --max-loss on the words to keep, none are written.
    """

    ORDER = 2
    WRITES = (*ProofOptions.WRITES, IN_OWN_FORMAT)
    KEEPS = (*ProofOptions.KEEPS, IN_OWN_FORMAT)
    USE = Use("Can it be made to? (Or add --spec.)", ("classifier",), PROVABLE)

    properties: Properties = None
    data: PropertyData = None
    keep: Annotated[
        DataSource | None,
        Flag(
            "Texts whose answers must stay, one a line or in a table. Labels are optional, and "
            "give accuracy. Without it, --data or --examples serve, or else words are drawn.",
            "Data",
            several=True,
        ),
    ] = None
    max_loss: Annotated[
        float,
        Flag(
            "The most accuracy that may be lost on held-back words, or agreement if they have no "
            "labels. It is a share: 0.01 is one point."
        ),
    ] = MAX_LOSS
    method: Annotated[
        Literal["tune", "graft"],
        Flag(
            "`graft` adds units to a recurrent network that enforce its `words` properties, or the "
            "SPEC inside --within. That is proved, and other words keep their logits."
        ),
    ] = "tune"
    text_column: TextColumn = None
    label_column: LabelColumn = None
    label_map: LabelMap = None
    examples: Annotated[
        Examples,
        Flag("Words on which it must not get worse: a list, or a table with a `word` column."),
    ] = None
    budget: Annotated[
        Seconds, Flag("The most seconds to spend. It ends sooner when it is done.", "Run")
    ] = 600

    @property
    def is_partial(self) -> bool:
        """Whether a SPEC leaves some inputs out."""
        return self.within is not None or self.max_length is not None

    @property
    def keeps_other_examples(self) -> bool:
        return self.properties is None and self.keep is None and self.data is None

    def of_keeping(self) -> dict[str, object]:
        """For the record of the run."""
        names = ("method", "max_loss", "text_column", "label_column", "label_map")
        return {name: getattr(self, name) for name in names}
