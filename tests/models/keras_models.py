"""Small Keras models with random weights, and Keras's own outputs for them."""

import numpy as np
from models.forms import import_keras

keras = import_keras()
L = keras.layers
WORDS = ["a", "cb", "bca", "aabc", "cbbac", "abcabca", "ccabbacab"]
FROM_ONE = {"a": 1, "b": 2, "c": 3}


def randomised(model):
    """Keras starts its biases at zero, which would hide their misreading."""
    rng = np.random.default_rng(0)
    for weight in model.weights:
        values = rng.normal(0, 0.5, weight.shape)
        weight.assign(np.abs(values) + 0.5 if "variance" in weight.path else values)
    return model


def graph(body, shape=(None,)):
    start = keras.Input(shape)
    return randomised(keras.Model(start, body(start)))


def built(layers, shape=(None,), functional=False):
    def chain(x):
        for layer in layers:
            x = layer(x)
        return x

    if functional:
        return graph(chain, shape)
    return randomised(keras.Sequential([keras.Input(shape), *layers]))


def saved(network, folder, name="m.keras"):
    network.save(folder / name)
    return folder / name


def ids(word, first=0):
    return [first + "abc".index(symbol) for symbol in word]


def padded(length, side="pre"):
    rows = [ids(word, first=1) for word in WORDS]
    return keras.utils.pad_sequences(rows, length, padding=side, truncating=side)


def probabilities(network, inputs):
    values = np.concatenate([network(np.array([x])).detach().numpy() for x in inputs])
    return np.hstack([1 - values, values]) if values.shape[1] == 1 else values


def assert_same_probabilities(model, network, inputs, texts=WORDS):
    ours = model.sentence_classifier().probabilities(texts)
    np.testing.assert_allclose(np.log(ours), np.log(probabilities(network, inputs)), atol=1e-4)
