from dataclasses import dataclass

from seqaudit.commands.audit.options import Options as AuditOptions
from seqaudit.commands.base import options


@dataclass(frozen=True, kw_only=True)
class Options(options.Options):
    """Audit a bundled e-mail validator that scores 100% on its test set.

    `audit` finds its rule and where it breaks it. `check` then holds it to its specification.
    """

    QUESTION = options.Question.MODEL
    WRITES = AuditOptions.WRITES

    seed: options.Seed = 0
