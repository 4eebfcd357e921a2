"""A compiled network hidden among units that play no part: a test with a known answer."""

from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Floats, Ints
from seqaudit.models.capabilities.model import Description
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.machines import SATURATED, as_tensors

_DECOY_SHARE = 0.25


class Hidden(NamedTuple):
    model: RecurrentClassifier
    places: Ints
    """The new number of each unit of the compiled network."""


def hide_among(model: RecurrentClassifier, extra: int, rng: np.random.Generator) -> Hidden:
    """Add random units that read the input and the state but feed nothing, and shuffle all units.

    In an LSTM or a ReLU network a quarter of the new units are decoys: they count symbols
    perfectly, but no verdict depends on them.
    """
    old = {name: tensor.numpy() for name, tensor in model.tensors.items()}
    layer = model.weights.layers[0]
    gates, units = len(layer.input_bias) // layer.units, layer.units + extra
    order = rng.permutation(units)
    places, added = order[: layer.units], order[layer.units :]
    decoys = added[: int(_DECOY_SHARE * extra)]

    from_symbol = rng.normal(size=(gates, units, len(model.alphabet)))
    from_hidden = rng.normal(size=(gates, units, units)) / (2 * np.sqrt(units))
    from_hidden[:, places] = 0
    if layer.cell == "lstm":
        from_hidden[:, decoys], from_symbol[:, decoys] = 0, SATURATED
        from_symbol[2, decoys] *= rng.integers(-1, 2, from_symbol[2, decoys].shape)
    elif layer.cell == "relu":
        from_hidden[0, decoys] = np.eye(units)[decoys]
        from_symbol[0, decoys] = rng.integers(-1, 2, from_symbol[0, decoys].shape)
    from_symbol[:, places] = old["rnn.weight_ih_l0"].reshape(gates, layer.units, -1)
    own = old["rnn.weight_hh_l0"].reshape(gates, layer.units, -1)
    from_hidden[:, places[:, None], places] = own

    def spread(matrix: Floats) -> Floats:
        wider = np.zeros((len(matrix), units))
        wider[:, places] = matrix
        return wider

    new = old | {
        "rnn.weight_ih_l0": from_symbol.reshape(gates * units, -1),
        "rnn.weight_hh_l0": from_hidden.reshape(gates * units, -1),
        "rnn.bias_ih_l0": np.zeros(gates * units),
        "rnn.bias_hh_l0": np.zeros(gates * units),
    }
    new |= {
        name: spread(old[name]) for name in old.keys() & {"h0", "c0", "fc.weight", "fc.0.weight"}
    }
    origin = Description("a compiled machine among distractors", "")
    return Hidden(RecurrentClassifier.of(as_tensors(new), model.card, origin), places)
