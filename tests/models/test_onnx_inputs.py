"""ONNX graphs with several inputs, each against the module that it was exported from."""

import onnx
import pytest
import torch
import transformers
from models.forms import export_onnx
from models.modules import by_the_author, doubted, said
from models.sources import Network, assert_same_logits, some_words
from torch import nn

import seqaudit
from seqaudit import InputError, load

TOKENS = ["<pad>", "a", "b", "c"]
WORDS = [word for word in some_words() if len(word) <= 8]
EXAMPLE = torch.tensor([[1, 2, 3, 1, 2], [3, 2, 1, 0, 0]])
PADDED = {"vocab": TOKENS, "pad_to": 9, "pad_side": "right"}

pytestmark = pytest.mark.filterwarnings("ignore")


class Positional(nn.Module):
    """Takes its inputs in the order of `makers`, each of which makes one from the ids."""

    def __init__(self, inner, makers):
        super().__init__()
        self.inner, self.makers = inner, makers

    def forward(self, *values):
        output = self.inner(**dict(zip(self.makers, values, strict=True)))
        return getattr(output, "logits", output)

    def run(self, ids):
        return self(*(make(ids) for make in self.makers.values()))

    def exported(self, path, names=None, dynamo=False):
        names, example = names or list(self.makers), [f(EXAMPLE) for f in self.makers.values()]
        axes = [dict(enumerate("bt"[: x.ndim] if x.ndim < 3 else "")) for x in example]
        axes = [each or {1: "b"} for each in axes]
        free = {"dynamic_axes": dict(zip(names, axes, strict=True))}
        if dynamo:
            free = {"dynamic_shapes": (tuple(axes),)}
        options = {"input_names": names, "dynamo": dynamo, "verbose": False}
        torch.onnx.export(self.eval(), tuple(example), path, **options, **free)
        return path


class Pooled(nn.Module):
    def __init__(self, keeping):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.fc, self.keeping = nn.Embedding(4, 5), nn.Linear(5, 2), keeping

    def forward(self, ids, mask):
        weights = self.keeping(mask).float()[..., None]
        return self.fc((self.embedding(ids) * weights).sum(1) / (weights.sum(1) + 1))


class Started(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = Network("gru", tokens=4)

    def forward(self, start, last, ids):
        outputs = self.net.rnn(self.net.embedding(ids), start)[0]
        return self.net.fc(outputs[torch.arange(ids.shape[0]), last])


def positions(ids):
    return torch.arange(ids.shape[1]).repeat(len(ids), 1)


def hugging_face(family, **sizes):
    torch.manual_seed(0)
    shared = {"vocab_size": 4, "pad_token_id": 0, "initializer_range": 0.5}
    sizes |= {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(family, **shared, **sizes)
    return transformers.AutoModelForSequenceClassification.from_config(
        config, attn_implementation="eager"
    )


BERT_INPUTS = {
    "token_type_ids": torch.zeros_like,
    "attention_mask": lambda x: (x != 0).long(),
    "position_ids": positions,
    "input_ids": torch.clone,
}


@pytest.mark.parametrize(
    ("keeping", "mask"),
    [
        (lambda m: m, lambda x: (x != 0).long()),
        (lambda m: ~m, lambda x: x == 0),
        (lambda m: 1 - m, lambda x: (x == 0).float()),
        (torch.exp, lambda x: (x == 0) * -1e9),
    ],
)
def test_a_mask_of_any_kind_before_the_tokens(tmp_path, keeping, mask):
    module = Positional(Pooled(keeping), {"mask": mask, "ids": torch.clone})
    model = load(module.exported(tmp_path / "m.onnx", ["first", "second"]), **PADDED)
    assert "padding was then hidden" in said(model) and "input" not in doubted(model)
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS, 9))


def test_a_first_state_and_the_place_of_the_last_token(tmp_path):
    makers = {
        "start": lambda x: torch.zeros(1, len(x), 6),
        "last": lambda x: (x != 0).sum(1) - 1,
        "ids": torch.clone,
    }
    module = Positional(Started(), makers)
    model = load(module.exported(tmp_path / "m.onnx", ["p", "q", "r"]), **PADDED)
    assert "input" not in doubted(model)
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS, 9))


def test_an_input_that_nothing_explains_is_a_caveat(tmp_path):
    class WithFeatures(Network):
        def forward(self, ids, features):
            return super().forward(ids) + features.sum(0)

    makers = {"ids": torch.clone, "features": lambda x: torch.ones(3, len(x), 2)}
    path = Positional(WithFeatures(tokens=4), makers).exported(tmp_path / "m.onnx")
    assert "'features' is given zeros, which is a guess" in doubted(load(path, vocab=TOKENS))


@pytest.mark.parametrize("names", [None, ["p", "q", "r", "s"]])
def test_bert_with_its_inputs_in_another_order(tmp_path, names):
    module = Positional(hugging_face("bert", intermediate_size=8), BERT_INPUTS)
    model = load(module.exported(tmp_path / "m.onnx", names), **PADDED)
    assert "positions counted from 0" in doubted(model) and "mask" not in doubted(model)
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS, 9))


def test_robertas_positions_begin_after_its_row_of_zeros(tmp_path):
    makers = BERT_INPUTS | {"position_ids": lambda x: positions(x) + 1}
    module = Positional(hugging_face("roberta", intermediate_size=8), makers)
    model = load(module.exported(tmp_path / "m.onnx"), vocab=TOKENS)
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS))


def test_gpt2_with_a_mask_and_positions(tmp_path):
    makers = {name: BERT_INPUTS[name] for name in ("input_ids", "attention_mask", "position_ids")}
    module = Positional(hugging_face("gpt2", use_cache=False), makers)
    path = module.exported(tmp_path / "m.onnx")
    for options in ({"vocab": TOKENS}, PADDED):
        assert_same_logits(load(path, **options), WORDS, by_the_author(module.run, WORDS, TOKENS))


def test_one_hot_input_with_its_channels_first(tmp_path):
    torch.manual_seed(0)
    layers = [nn.Conv1d(4, 3, 3, padding=1), nn.Sigmoid(), nn.AdaptiveMaxPool1d(1), nn.Flatten()]
    module, path = nn.Sequential(*layers, nn.Linear(3, 2)), tmp_path / "m.onnx"
    free = {"input_names": ["x"], "dynamic_axes": {"x": {0: "b", 2: "t"}}}
    torch.onnx.export(module, (torch.zeros(2, 4, 5),), path, dynamo=False, **free)

    def run(ids):
        return module(nn.functional.one_hot(ids, 4).float().transpose(1, 2))

    assert_same_logits(load(path, vocab=TOKENS), WORDS, by_the_author(run, WORDS, TOKENS))


def test_the_table_gives_the_size_of_the_vocabulary(tmp_path):
    network = Network(tokens=4)
    path = export_onnx(network, tmp_path / "m.onnx")
    expected = by_the_author(network, WORDS, TOKENS)
    assert seqaudit.inspect(path)
    prepared = load(path, prepare=lambda text: [TOKENS.index(x) for x in text], alphabet="abc")
    assert_same_logits(prepared, WORDS, expected)
    (tmp_path / "vocab.txt").write_text("\n".join(TOKENS))
    assert_same_logits(load(path), WORDS, expected)


def test_weights_outside_the_folder_are_not_read(tmp_path):
    (tmp_path / "model").mkdir()
    path = export_onnx(Network(), tmp_path / "model" / "m.onnx")
    options = {"save_as_external_data": True, "location": "m.data", "size_threshold": 0}
    onnx.save(onnx.load(path), path, **options)
    outside = path.with_name("m.data").rename(tmp_path / "m.data")
    path.with_name("m.data").symlink_to(outside)
    for location in ("m.data", "../m.data", str(outside)):
        model = onnx.load(path, load_external_data=False)
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(InputError, match="outside its folder"):
            load(path, alphabet="abc")
