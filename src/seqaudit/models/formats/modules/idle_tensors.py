"""The tensors of a state dict that served its training, and play no part in the network."""

import re
from collections.abc import Iterable

from seqaudit.models.formats.tensors import Tensors, is_convolutional, is_recurrent

AVERAGE = re.compile(r"(\w+_)?(ema|swa|avg|averaged?)(_\w+)?", re.I)
"""The name of a running average of the weights."""

_MOST_COPIES = 16
_OF_TRAINING = re.compile(
    r"(.*\.)?("
    r"(\w*(criteri|loss)[\w.]*|b?ce|nll|xent|cross_?entropy)\.(weights?|alpha|gamma)"
    r"|(pos|class|loss)_weights?|n_averaged"
    r"|\w+\.(tp|fp|tn|fn|confmat)"
    r"|\w*(acc|metric)[\w.]*\.(correct|total)"
    r")",
    re.I,
)


def of_training(tensors: Tensors) -> list[str]:
    """A loss's class weights, a metric's counts, and the number of models in an average."""
    return [
        name
        for name, tensor in tensors.items()
        if _OF_TRAINING.fullmatch(name)
        and (tensor.ndim < 2 or name.endswith("confmat"))
        and not (name.endswith(".weight") and name.removesuffix("weight") + "bias" in tensors)
    ]


def averaged_copies(tensors: Tensors) -> list[str]:
    """The prefixes of averages that lie beside the network itself."""
    prefixes = list(dict.fromkeys(filter(None, map(_average_prefix, tensors))))[:_MOST_COPIES]
    copies = [each for each in prefixes if _is_network(_part(tensors, [each], inside=True))]
    return copies if _is_network(_part(tensors, copies, inside=False)) else []


def _average_prefix(name: str) -> str | None:
    *owners, last = name.split(".")
    for depth, owner in enumerate(owners, 1):
        if AVERAGE.fullmatch(owner):
            return ".".join(owners[:depth]) + "."
    return name.removesuffix(last) if last == "n_averaged" else None


def _part(tensors: Tensors, prefixes: Iterable[str], inside: bool) -> Tensors:
    starts = tuple(prefixes)
    return {name: tensor for name, tensor in tensors.items() if name.startswith(starts) == inside}


def _is_network(tensors: Tensors) -> bool:
    return is_recurrent(tensors) or is_convolutional(tensors)
