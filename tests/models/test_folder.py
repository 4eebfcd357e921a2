"""Model folders, and the way from weights back to a checkpoint's own keys."""

import torch
from machines import write_model_folder
from models.sources import Network, assert_same_logits, some_words, source_logits
from safetensors.torch import load_file

from seqaudit import load
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions

ABC = Vocabulary(tuple("abc"))


def test_a_folder_opens_with_no_options_and_nothing_assumed(tmp_path):
    network = Network("relu", outputs=3, readout="mean")
    known = Conventions.known(cell="relu", readout="mean")
    card = ModelCard(ABC, "classifier", known, classes=("x", "y", "z"))
    write_model_folder(tmp_path, network.state_dict(), card)
    for source in (tmp_path, tmp_path / "model.safetensors"):
        model = load(source)
        assert_same_logits(model, some_words(), source_logits(network, some_words()))
        assert model.labels == ("x", "y", "z")
        assert not any("assumed" in line for line in model.description.assumptions)


def test_changed_weights_go_back_under_the_inputs_keys_and_types(tmp_path):
    original = {f"module.{k}": v.double() for k, v in Network().state_dict().items()}
    torch.save(original, tmp_path / "old.pt")
    model = load(tmp_path / "old.pt", alphabet="abc")

    tensors = {k: v.clone().requires_grad_() for k, v in model.tensors.items()}
    model.weights_from(tensors).head[-1].bias.sum().backward()
    assert tensors["module.fc.bias"].grad.tolist() == [1, 1]

    changed = model.with_tensors({**tensors, "module.fc.bias": tensors["module.fc.bias"] + 1})
    saved = load_file(write_model_folder(tmp_path / "new", changed.tensors, changed.card))
    assert {k: (v.shape, v.dtype) for k, v in saved.items()} == {
        k: (v.shape, v.dtype) for k, v in original.items()
    }
    words = some_words()
    assert_same_logits(load(tmp_path / "new"), words, source_logits(Network(), words) + 1)
