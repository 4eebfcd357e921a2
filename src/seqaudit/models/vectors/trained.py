"""The encoders that `train` makes, and the one file in which each is stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Description
from seqaudit.models.recurrent.encoder import RecurrentEncoder
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights
from seqaudit.models.vectors.averaged import AveragedVectors

FORMAT = 1

Kind = Literal["cbow", "autoencoder", "skip-thought"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_LAYER = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


@dataclass(frozen=True, eq=False)
class TrainedEncoder:
    """Attributes:
    tensors: `embedding.weight`, and but for CBOW a torch LSTM or GRU named `rnn`, and decoders.
    """

    kind: Kind
    tokens: tuple[str, ...]
    tensors: Mapping[str, Tensor]

    def encoder(self, origin: Description, pooling: Pooling) -> Encoder:
        table = self.tensors["embedding.weight"]
        if self.kind == "cbow":
            return AveragedVectors(
                dict(zip(self.tokens, table.numpy(), strict=True)), origin, pooling
            )
        w, u, b, c = (self.tensors[f"rnn.{name}_l0"] for name in _LAYER)
        zeros = torch.zeros(u.shape[1])
        if self.kind == "autoencoder":
            layer = RecurrentLayer("lstm", w, u, b, c, (zeros, zeros))
        else:
            layer = RecurrentLayer("gru", w, u, b, c, (zeros,))
        weights = RecurrentWeights(table, (layer,), ())
        origin = replace(origin, summary=f"{self.kind}, {weights.summary()}")
        return RecurrentEncoder(weights, Vocabulary(self.tokens), origin, pooling)

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "kind": self.kind, "tokens": self.tokens}
        return save(dict(self.tensors), {"seqaudit-encoder": json.dumps(about)})


def read_trained_encoder(file: Path) -> TrainedEncoder:
    try:
        with safe_open(file, "pt") as stored:
            text = stored.metadata()["seqaudit-encoder"]
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise InputError(f"{file} cannot be read as safetensors ({error}).") from error
    about = parse_json(text, file)
    if (
        not isinstance(about, dict)
        or about.get("format") != FORMAT
        or about.get("kind") not in KINDS
    ):
        raise InputError(f"{file} is in a format that this release does not know. Update seqaudit.")
    needed = ["embedding.weight", *(f"rnn.{x}_l0" for x in _LAYER if about["kind"] != "cbow")]
    if set(needed) - set(tensors) or len(about.get("tokens", ())) != len(tensors[needed[0]]):
        raise InputError(f"{file} is damaged: its tensors do not fit its description.")
    return TrainedEncoder(about["kind"], tuple(about["tokens"]), tensors)
