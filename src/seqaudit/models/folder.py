"""The model folder: weights and their card, which every command opens with no further option."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from safetensors.torch import save
from torch import Tensor

from seqaudit.core.words import Words
from seqaudit.models.blackbox.retyped import RetypedClassifier
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.written import WrittenFile
from seqaudit.models.conventions.card import ModelCard, card_beside
from seqaudit.models.conventions.token_tuning import TunableClassifier
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.models.formats.tensors import is_convolutional
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.sources import WEIGHTS_FILE


class SavedModel(NamedTuple):
    """Attributes:
    files: Those of a folder that opens as a MODEL, by name.
    """

    files: dict[str, str | bytes]
    written: WrittenFile


def saved(model: Classifier, words: Words) -> SavedModel:
    """The folder of a model with new weights, which also has them in the format that came in.

    That file is first run by its own framework on `words`, a few hundred at most, and is left out
    unless it gives the model's logits.

    Args:
        model: From `Tuning.classifier`, `with_tensors` or `with_weights`.
    """
    if isinstance(model, RetypedClassifier):
        model, words = model.as_fed(words)
    assert isinstance(model, TunableClassifier)
    written = WrittenFile(file=WEIGHTS_FILE, sentence=f"The new weights are in {WEIGHTS_FILE}.")
    return SavedModel(model_files(model.tensors, model.card.without("module")), written)


def tensors_of(model: Classifier) -> dict[str, Tensor]:
    """The state dict of a model that `saved` takes."""
    if isinstance(model, RetypedClassifier):
        model = model.as_fed(Words.of([]))[0]
    assert isinstance(model, TunableClassifier)
    return model.tensors


def model_files(tensors: Mapping[str, Tensor], card: ModelCard) -> dict[str, str | bytes]:
    """The folder's files by name. The weights come last, so a folder that has them is complete."""
    # Copied, because safetensors refuses tensors that share memory, as tied weights do.
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    card = _completed(own, card.without("entry"))
    content = save(own)
    digest = hashlib.sha256(content).hexdigest()
    card = replace(card, weights_file=WEIGHTS_FILE, weights_sha256=digest)
    return {card_beside(Path(WEIGHTS_FILE)).name: card.to_json(), WEIGHTS_FILE: content}


def rebuilder(model: RecurrentClassifier) -> Callable[[], RecurrentClassifier]:
    """It can be pickled, which the packed weights inside the model cannot."""
    origin = Description(model.description.source, "")
    return partial(RecurrentClassifier.of, model.tensors, model.card, origin)


def _completed(tensors: Mapping[str, Tensor], card: ModelCard) -> ModelCard:
    """Loads the weights, so that what could not be loaded again is not written."""
    if is_convolutional(tensors):
        return ConvolutionClassifier.of(tensors, card, Description("", "")).card
    stored = StoredNetwork.of(tensors, card)
    stored.weights()
    return stored.card
