from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import (
    Flag,
    MaxLength,
    PathLike,
    Question,
    Seed,
    Threshold,
    Within,
)


@dataclass(frozen=True)
class Options(ModelOptions):
    """Check a proof again with a small, separate checker. Exits with 1 if it does not hold.

    Each option replaces the folder's own part of the claim, so that the proof is checked against
    what you really use. A limit that is left to the folder is shown, and fails --strict.
    """

    QUESTION = Question.PROOF
    ORDER = 3

    directory: Annotated[
        PathLike,
        Flag("A folder that `prove`, `repair` or `train --certified` wrote.", place="argument"),
    ]
    _: KW_ONLY
    model: Annotated[
        object,
        Flag(
            "Check the proof against these weights, and not the folder's copy. Unless they name "
            "their symbols, they are read as the folder's are."
        ),
    ] = None
    spec: Annotated[
        object, Flag("Check the proof against this SPEC, and not the folder's copy.")
    ] = None
    properties: Annotated[
        PathLike | None,
        Flag("Check the proofs against the `words` properties of this file, and not the folder's."),
    ] = None
    strict: Annotated[
        bool,
        Flag(
            "Fail if the proof has a limit of length, domain, threshold or symbols that this call "
            "does not name."
        ),
    ] = False
    threshold: Threshold = None
    max_length: MaxLength = None
    within: Within = None
    seed: Annotated[Seed, Flag("Recorded only: nothing here is random.", "Run")] = 0
