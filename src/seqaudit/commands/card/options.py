from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import Flag, ModelSource, Question, Seed


@dataclass(frozen=True)
class Options(ModelOptions):
    """Show how a model is read, settle that from your own logits, and keep it in a model card."""

    QUESTION = Question.MODEL
    ORDER = 3
    WRITES = ("*.card.json",)

    model: ModelSource
    _: KW_ONLY
    save: Annotated[
        bool, Flag("Also write the card beside the model's file, where every command will find it.")
    ] = False
    seed: Seed = 0
