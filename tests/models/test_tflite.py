"""TFLite files, written with LiteRT's own schema, against the same sums in numpy."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from scipy.special import softmax

from seqaudit import InputError, load

RNG = np.random.default_rng(0)
TABLE, HEAD = RNG.normal(size=(4, 3)).astype("f"), RNG.normal(size=(2, 15)).astype("f")
WORDS = ["a", "cb", "bca", "aabc", "cbbac", "abcabca"]
ROWS = np.array([([0] * 5 + [" abc".index(x) for x in word])[-5:] for word in WORDS])
FROM_ONE = {"a": 1, "b": 2, "c": 3}


class Writer:
    def __init__(self):
        self.graph = schema.SubGraphT(tensors=[], operators=[], inputs=[])
        self.model = schema.ModelT(3, [], [self.graph], buffers=[schema.BufferT()])

    def tensor(self, shape, kind="FLOAT32", scale=None, zero=0, **fields):
        tensor = schema.TensorT(list(shape), getattr(schema.TensorType, kind), **fields)
        if scale:
            tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero])
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, *args, **fields):
        self.graph.inputs.append(self.tensor(*args, **fields))
        return self.graph.inputs[-1]

    def constant(self, array):
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return self.tensor(
            array.shape, array.dtype.name.upper(), buffer=len(self.model.buffers) - 1
        )

    def add(self, name, inputs, output, options=None, custom=None):
        code = getattr(schema.BuiltinOperator, name)
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), custom, 1, code))
        operator = schema.OperatorT(len(self.model.operatorCodes) - 1, inputs, [output])
        if options is not None:
            kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
            operator.builtinOptionsType, operator.builtinOptions = kind, options
        self.graph.operators.append(operator)
        return output

    def embedded(self, x, shape):
        inputs = [self.constant(TABLE), x]
        return self.add("GATHER", inputs, self.tensor((*shape, 3)), schema.GatherOptionsT())

    def dense(self, x, weights, batch=1):
        inputs, output = [x, self.constant(weights), -1], self.tensor((batch, 2))
        return self.add("FULLY_CONNECTED", inputs, output, schema.FullyConnectedOptionsT())

    def softmax(self, x, batch=1):
        return self.add("SOFTMAX", [x], self.tensor((batch, 2)), schema.SoftmaxOptionsT(1.0))

    def save(self, output, folder):
        self.graph.outputs = [output]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        (folder / "m.tflite").write_bytes(builder.Output())
        return folder / "m.tflite"


def flat_model(folder, kind="INT32", batch=1):
    w = Writer()
    x = w.input((batch, 5), kind)
    if kind == "FLOAT32":
        x = w.add("CAST", [x], w.tensor((batch, 5), "INT32"))
    return w.save(w.softmax(w.dense(w.embedded(x, (batch, 5)), HEAD, batch), batch), folder)


def assert_gives(model, logits, atol=1e-5):
    ours = model.sentence_classifier().probabilities(WORDS)
    np.testing.assert_allclose(ours, softmax(logits, axis=1), atol=atol)


@pytest.mark.parametrize(("kind", "batch"), [("INT32", 1), ("FLOAT32", 1), ("INT64", 4)])
def test_ids_of_a_fixed_length_and_batch_run_in_silence(tmp_path, capfd, kind, batch):
    model = load(flat_model(tmp_path, kind, batch), vocab=FROM_ONE)
    assert_gives(model, TABLE[ROWS].reshape(-1, 15) @ HEAD.T)
    assert "--pad-side left" in model.description.caveats[0]
    assert not capfd.readouterr().err


def test_the_table_gives_the_size_of_the_vocabulary(tmp_path):
    path = flat_model(tmp_path, "FLOAT32")
    with pytest.raises(InputError, match=r"has 4 rows.*--first-row 1"):
        load(path, alphabet="abc")
    (tmp_path / "vocab.txt").write_text("<pad>\na\nb\nc\n")
    assert_gives(load(path), TABLE[ROWS].reshape(-1, 15) @ HEAD.T)


def test_a_free_length(tmp_path):
    w = Writer()
    embedded = w.embedded(w.input((1, 1), "INT32", shapeSignature=[-1, -1]), (1, 1))
    inputs = [embedded, w.constant(np.array([1], np.int32))]
    mean = w.add("MEAN", inputs, w.tensor((1, 3)), schema.ReducerOptionsT())
    model = load(w.save(w.dense(mean, HEAD[:, :3].copy()), tmp_path), vocab=FROM_ONE)
    means = np.array([TABLE[[FROM_ONE[x] for x in word]].mean(0) for word in WORDS])
    assert_gives(model, means @ HEAD[:, :3].T)


def test_quantised_one_hot_input_and_quantised_output(tmp_path):
    w = Writer()
    x = w.add("DEQUANTIZE", [w.input((1, 5, 3), "INT8", 1 / 255, -128)], w.tensor((1, 5, 3)))
    output = w.add(
        "QUANTIZE", [w.softmax(w.dense(x, HEAD))], w.tensor((1, 2), "INT8", 1 / 256, -128)
    )
    model = load(w.save(output, tmp_path), alphabet="abc")
    assert_gives(model, np.eye(4)[ROWS][..., 1:].reshape(-1, 15) @ HEAD.T, atol=1 / 256)


def test_a_recurrent_state_is_reset_between_texts(tmp_path):
    w, recurrent = Writer(), RNG.normal(size=(3, 3)).astype("f")
    weights = [w.constant(x) for x in (np.eye(3, dtype="f"), recurrent, np.zeros(3, "f"))]
    inputs = [w.embedded(w.input((1, 5), "INT32"), (1, 5)), *weights]
    inputs.append(w.tensor((1, 3), isVariable=True))
    options = schema.SequenceRNNOptionsT(False, schema.ActivationFunctionType.TANH)
    steps = w.add("UNIDIRECTIONAL_SEQUENCE_RNN", inputs, w.tensor((1, 5, 3)), options)
    states = [np.zeros((len(ROWS), 3))]
    for column in ROWS.T:
        states.append(np.tanh(TABLE[column] + states[-1] @ recurrent.T))
    model = load(w.save(w.dense(steps, HEAD), tmp_path), vocab=FROM_ONE)
    assert_gives(model, np.hstack(states[1:]) @ HEAD.T)


def test_an_output_at_each_step_makes_a_tagger(tmp_path):
    w = Writer()
    model = load(w.save(w.embedded(w.input((1, 5), "INT32"), (1, 5)), tmp_path), vocab=FROM_ONE)
    np.testing.assert_allclose(
        model.symbol_scores(model.alphabet.encode(["cab"])), TABLE[[3, 1, 2]]
    )


@pytest.mark.parametrize(
    ("name", "cause"), [("FlexErf", "TensorFlow's own.*FlexErf"), ("Mine", "custom.*Mine")]
)
def test_operations_that_litert_lacks_are_named(tmp_path, capfd, name, cause):
    w = Writer()
    path = w.save(w.add("CUSTOM", [w.input((1, 5))], w.tensor((1, 5)), custom=name), tmp_path)
    with pytest.raises(InputError, match=cause):
        load(path, vocab=FROM_ONE)
    assert not capfd.readouterr().err


def test_a_file_cut_short_is_refused(tmp_path):
    path = flat_model(tmp_path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load(path, vocab=FROM_ONE)
