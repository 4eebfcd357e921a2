from dataclasses import dataclass

from seqaudit.commands.base import options
from seqaudit.commands.extract.options import Options as ExtractOptions


@dataclass(frozen=True, kw_only=True)
class Options(options.Options):
    """Audit a bundled e-mail validator that scores 100% on its test set.

    Its rule is extracted, and it is checked for faults.
    """

    QUESTION = options.Question.MODEL
    WRITES = ExtractOptions.WRITES

    seed: options.Seed = 0
