from dataclasses import KW_ONLY, dataclass

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import ModelSource, Question, Seed, Use

NAMING_SYMBOLS = Use("What is it?", (), "")
"""All that can be done with a network whose symbols must be named before it opens."""


@dataclass(frozen=True)
class Options(ModelOptions):
    """Say what a model is and which commands apply to it, each ready to paste.

    A checkpoint needs no alphabet for this, and of a Hugging Face model only the configuration is
    read.
    """

    QUESTION = Question.MODEL
    ORDER = 1

    model: ModelSource
    _: KW_ONLY
    seed: Seed = 0
