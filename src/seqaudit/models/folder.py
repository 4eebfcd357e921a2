"""The model folder: weights and their card, which every command opens with no further option."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard, card_beside
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.models.formats.tensors import is_convolutional
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.sources import WEIGHTS_FILE


def model_files(tensors: Mapping[str, Tensor], card: ModelCard) -> dict[str, str | bytes]:
    """The folder's files by name. The weights come last, so a folder that has them is complete."""
    # Copied, because safetensors refuses tensors that share memory, as tied weights do.
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    card = _completed(own, card)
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
