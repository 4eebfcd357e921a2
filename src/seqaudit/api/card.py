"""`card`: how a model is read, settled where there is evidence, and saved for other commands."""

import time
from dataclasses import asdict
from typing import Unpack

from seqaudit.api.load import ModelOptions, request_of
from seqaudit.api.result import Result, provenance
from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json, write_atomically
from seqaudit.models.conventions.card import card_beside
from seqaudit.models.open import open_model


def card(
    model: object, *, save: bool = False, seed: int = 0, **model_options: Unpack[ModelOptions]
) -> Result:
    """Show how a model is read, and make its model card.

    Args:
        model: Anything that `load` takes. With the option `logits`, conventions are settled.
        save: Also write the card beside the model's file, where every command will find it.
        seed: Only recorded, as by every command. The result does not depend on it.
    """
    began = time.perf_counter()
    opened = open_model(model, request_of(model_options))
    # With --prepare a model needs no symbols, and any will do to see how it is run.
    classifier = opened.model.classifier(["a"])
    if opened.card is None:
        raise InputError("The model is loaded already. Give what it was loaded from.")
    if save and opened.path is None:
        raise InputError(
            "The model has no weights file for a card to lie beside. Leave out --save, and give "
            "the card in the results' folder to other commands with --card."
        )
    text, settlement = opened.card.to_json(), opened.settlement
    beside = None if opened.path is None else card_beside(opened.path)
    if save and beside is not None:
        write_atomically(beside, text)
    name = "model.card.json" if beside is None else beside.name
    inputs = {role: model_options.get(role) for role in ("logits", "vocab", "card")}
    fields = {
        "card": parse_json(text, name),
        "card_file": name,
        "saved": str(beside) if save else None,
        "can_be_saved": beside is not None,
        "settlement": settlement and asdict(settlement),
        "stepped": classifier.stepper().recurrent,
        **provenance(classifier, time.perf_counter() - began, {"seed": seed}, inputs),
    }
    return Result("card", fields, files=lambda: {name: text})
