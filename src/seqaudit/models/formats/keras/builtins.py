"""What is built into Keras and carries no code, and each layer's settings in Keras 3's terms."""

import re
from typing import Any

from seqaudit.core.errors import InputError

AS_FUNCTION = (
    "If you trust the file, load it in a Python file of your own, and give a function that runs "
    "it, as file.py:name. It will be audited as a black box."
)

OLD_HARD_SIGMOID = "keras_2_hard_sigmoid"
"""0.2 x + 0.5, clipped. Keras 3 gives the name `hard_sigmoid` to x / 6 + 0.5."""

IDLE_WHEN_PREDICTING = {
    *("InputLayer", "Identity", "ActivityRegularization", "GaussianNoise"),
    *("Dropout", "SpatialDropout1D", "SpatialDropout2D", "GaussianDropout", "AlphaDropout"),
}
RECURRENT = ("LSTM", "GRU", "SimpleRNN", "RNN", "Bidirectional")
TEXT_LAYERS = ("TextVectorization", "StringLookup")
MASK_OPERATIONS = ("ops.NotEqual", "ops.Any")
"""Keras 3 lists the operations that compute a mask among the layers."""

_IN_EACH_RANK = (
    *("Conv{}", "Conv{}Transpose", "SeparableConv{}", "DepthwiseConv{}", "ConvLSTM{}"),
    *("MaxPooling{}", "AveragePooling{}", "GlobalMaxPooling{}", "GlobalAveragePooling{}"),
    *("AdaptiveMaxPooling{}", "AdaptiveAveragePooling{}"),
    *("ZeroPadding{}", "Cropping{}", "UpSampling{}"),
)
_LAYERS = {
    *IDLE_WHEN_PREDICTING,
    *RECURRENT,
    *TEXT_LAYERS,
    *(name.format(rank) for name in _IN_EACH_RANK for rank in ("1D", "2D")),
    *("LSTMCell", "GRUCell", "SimpleRNNCell", "StackedRNNCells", "TimeDistributed"),
    *("Embedding", "CategoryEncoding", "Masking", "Dense", "EinsumDense", "Rescaling"),
    *("Activation", "ReLU", "LeakyReLU", "PReLU", "ELU", "Softmax"),
    *("BatchNormalization", "LayerNormalization", "GroupNormalization", "UnitNormalization"),
    *("RMSNormalization", "Normalization", "Flatten", "Reshape", "Permute", "RepeatVector"),
    *("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate", "Dot"),
    *("Attention", "AdditiveAttention", "MultiHeadAttention", "GroupedQueryAttention"),
    *("CuDNNLSTM", "CuDNNGRU", "ThresholdedReLU"),
}
_OPERATIONS = {
    *("NotEqual", "Equal", "Greater", "Less", "Any", "All", "LogicalAnd", "LogicalOr", "Where"),
    *("Add", "Subtract", "Multiply", "Divide", "TrueDivide", "Negative", "Power", "Matmul"),
    *("Sum", "Mean", "Max", "Min", "Maximum", "Minimum", "Absolute", "Square", "Sqrt", "Exp"),
    *("GetItem", "Reshape", "Transpose", "ExpandDims", "Squeeze", "Concatenate", "Stack", "Flip"),
    *("Cast", "OneHot", "Tanh", "Sigmoid", "Relu", "Gelu", "Silu", "Softmax", "LogSoftmax"),
}
_ACTIVATIONS = {
    *("linear", "relu", "relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu", "swish"),
    *("mish", "tanh", "hard_tanh", "sigmoid", "hard_sigmoid", "log_sigmoid", "hard_silu"),
    *("hard_swish", "softmax", "log_softmax", "softplus", "softsign", "exponential", "glu"),
}
_RUN_CODE = ("Lambda", "TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer", "TorchModuleWrapper")
_KERAS_MODULE = re.compile(r"(keras|tf_keras|tensorflow\.python\.keras)(\..*)?")
_FOR_TRAINING = re.compile(
    r".*_(initializer|regularizer|constraint)|(recurrent_)?dropout|seed|implementation|unroll"
    r"|lora_.*|synchronized|(query|key|value)_shape|input_length|batch_input_shape|dtype"
)


class CarriesCode(InputError):
    """Its message completes a sentence that begins with the file's name."""


def release_of(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def kind_of(entry: dict[str, Any]) -> str:
    """The name of a built-in layer, or `ops.` and that of an operation. All else is refused."""
    kind, module = str(entry["class_name"]), entry.get("module", "keras") or "custom"
    if is_kerass(module):
        is_operation = ".ops" in module or f"ops.{kind}" in MASK_OPERATIONS
        if kind in (_OPERATIONS if is_operation else _LAYERS):
            return f"ops.{kind}" if is_operation else kind
    layer = f"has the {kind:.60} layer {entry['config'].get('name')!r:.60}"
    if kind in _RUN_CODE:
        raise CarriesCode(f"{layer}, which carries code that seqaudit never runs")
    raise CarriesCode(f"{layer}, which is custom, or is not one of Keras 3's layers for sequences")


def is_kerass(module: str) -> bool:
    """A custom class keeps its module's name, so that it cannot pass for a built-in one."""
    return bool(_KERAS_MODULE.fullmatch(module))


def activation_named(stored: Any, version: tuple[int, ...]) -> str:
    name = stored
    if isinstance(stored, dict):
        name = stored["config"]
        if not is_kerass(stored.get("module") or "custom"):
            raise CarriesCode(f"has the custom activation {name!r:.60}, which is code")
    name = "softmax" if name == "softmax_v2" else name or "linear"
    # Before Keras had a GELU of its own, people gave that name to several approximations.
    if name not in _ACTIVATIONS or (name == "gelu" and version < (2, 4)):
        raise CarriesCode(f"has the custom activation {name!r:.60}, which is code")
    return OLD_HARD_SIGMOID if name == "hard_sigmoid" and version < (3,) else name


def is_for_training(setting: str) -> bool:
    """Or for building. It is never looked at, so it may be anything."""
    return bool(_FOR_TRAINING.fullmatch(setting))


def in_keras_3(kind: str, stored: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A setting that is not known is kept, so that it is refused later and never passed over."""
    config = dict(stored)
    for name in ("time_major", "causal", "quantization_config", "renorm"):
        if not config.get(name):
            config.pop(name, None)
    if kind.startswith(("Separable", "Depthwise")) and config.get("groups") == 1:
        del config["groups"]
    if kind == "ThresholdedReLU":
        kind, config["threshold"] = "ReLU", config.pop("theta")
    if kind == "LeakyReLU" and "alpha" in config:
        config["negative_slope"] = config.pop("alpha")
    if kind == "BatchNormalization" and isinstance(config["axis"], tuple):
        (config["axis"],) = config["axis"]
    if kind in ("GRU", "GRUCell"):
        config.setdefault("reset_after", False)
    if kind in ("CuDNNLSTM", "CuDNNGRU"):
        config |= {"activation": "tanh", "recurrent_activation": "sigmoid"}
        config |= {"reset_after": True} if kind == "CuDNNGRU" else {}
        kind = kind.removeprefix("CuDNN")
    if re.match(r"(?!ops\.).*(Conv|Pooling)", kind):  # or else the user's keras.json would decide
        config.setdefault("data_format", "channels_last")
    return kind, config
