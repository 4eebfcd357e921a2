"""Small networks to prove things about."""

import numpy as np
import torch
from models.sources import Network
from torch import nn

from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.recurrent.classifier import RecurrentClassifier

TOKENS = ("<pad>", "a", "b", "<bos>", "<eos>", "<unk>")
CELLS = ["lstm", "gru", "gru-paper", "rnn", "relu"]
ACTIVATIONS = {
    "relu": nn.ReLU(),
    "tanh": nn.Tanh(),
    "sigmoid": nn.Sigmoid(),
    "gelu": nn.GELU(),
    "leaky-relu": nn.LeakyReLU(),
    "elu": nn.ELU(),
    "silu": nn.SiLU(),
}


def classifier(tensors, tokens, **conventions):
    card = ModelCard(Vocabulary(tuple(tokens)), conventions=Conventions.of("given", **conventions))
    return RecurrentClassifier.of(tensors, card, Description("a test", ""))


def random_model(cell, *, gain=1.0, activation=None, framed=False, readout="last", **shape):
    """An untrained network over a and b."""
    tokens = ("a", "b", "<bos>", "<eos>") if framed else ("a", "b")
    conventions = {"cell": cell, "readout": readout}
    conventions |= {"bos": "<bos>", "eos": "<eos>"} if framed else {}
    conventions |= {"head_activation": activation} if activation else {}
    between = ACTIVATIONS.get(activation)
    kind = cell.removesuffix("-paper")
    module = Network(kind, len(tokens), readout=readout, between=between, **shape)
    tensors = {name: gain * tensor for name, tensor in module.state_dict().items()}
    return classifier(tensors, tokens, **conventions)


def late_fault_tensors(after):
    """A one-unit LSTM that accepts every word, until its cell has counted `after` ones."""
    shut, step = 30.0, 1 / (after + 0.5)
    return {
        "embedding.weight": torch.tensor([[0.0], [1.0]]),
        "rnn.weight_ih_l0": torch.tensor([[0.0], [0.0], [float(np.arctanh(step))], [0.0]]),
        "rnn.weight_hh_l0": torch.zeros(4, 1),
        "rnn.bias_ih_l0": torch.tensor([shut, shut, 0.0, shut]),
        "rnn.bias_hh_l0": torch.zeros(4),
        "fc.weight": torch.tensor([[-10.0]]),
        "fc.bias": torch.tensor([10 * float(np.tanh(1))]),
    }


def last_token_rnn(accepted, tokens=TOKENS, **conventions):
    """It accepts if the last token that is no padding is one of these."""
    signs = [0.0 if t == "<pad>" else 1.0 if t in accepted else -1.0 for t in tokens]
    tensors = {
        "embedding.weight": torch.tensor(signs)[:, None],
        "rnn.weight_ih_l0": torch.tensor([[12.0]]),
        "rnn.weight_hh_l0": torch.tensor([[5.0]]),
        "rnn.bias_ih_l0": torch.tensor([-0.5]),
        "rnn.bias_hh_l0": torch.zeros(1),
        "fc.weight": torch.tensor([[4.0]]),
        "fc.bias": torch.tensor([-1.0]),
    }
    return classifier(tensors, tokens, **conventions)
