"""The main job on networks that were really trained, judged by their own torch modules."""

import json

import pytest
import torch
from machines import is_language
from safetensors.torch import load_file

import seqaudit
from seqaudit.automata.formats import read_automaton


def opened(shared, name):
    folder = shared / "networks" / name
    about = json.loads((folder / "about.json").read_text())
    return folder, about, seqaudit.load(folder / "model.safetensors", alphabet=about["alphabet"])


def torch_verdict(folder, about, word):
    tensors = load_file(folder / "model.safetensors")
    rnn = getattr(torch.nn, about["cell"].upper())(about["embed"], about["hidden"], about["layers"])
    rnn.load_state_dict({key[4:]: value for key, value in tensors.items() if key[:4] == "rnn."})
    last = torch.zeros(about["hidden"])
    if word:
        last = rnn(tensors["embedding.weight"][[about["alphabet"].index(s) for s in word]])[0][-1]
    return bool((tensors["fc.weight"] @ last + tensors["fc.bias"]).argmax())


@pytest.mark.parametrize(
    "name",
    ["tomita1-gru50", "tomita4-lstm50", "random5a-lstm50", "email-lstm100", "number-rnn64"],
)
def test_faults_are_found_and_real(shared, name):
    folder, about, model = opened(shared, f"trained/{name}")
    target = read_automaton(folder / "target.json")
    (fault,) = seqaudit.check(model, target, max_faults=1, budget=120).to_dict()["faults"]
    assert torch_verdict(folder, about, fault["word"]) == fault["model"] != target(fault["word"])


@pytest.mark.parametrize("name", ["tomita3-gru50", "tomita6-lstm50", "random30a-lstm100"])
@pytest.mark.usefixtures("brief_search")
def test_the_rule_is_the_target(shared, name):
    folder, _, model = opened(shared, f"trained/{name}")
    result = seqaudit.extract(model, examples=folder / "examples.tsv", max_exceptions=1, budget=120)
    assert is_language(result.to_dict(), read_automaton(folder / "target.json"))


@pytest.mark.usefixtures("brief_search")
def test_the_rule_of_a_checkpoint_by_others_is_found_without_examples(shared):
    folder = shared / "networks/outside/learnnify-a-lstm160"
    options = {"vocab": folder / "vocab.txt", "max_exceptions": 1, "budget": 120}
    result = seqaudit.extract(folder / "state_dict.pt", **options).to_dict()
    assert is_language(result, read_automaton(folder / "target.json"))


@pytest.mark.usefixtures("brief_search")
def test_black_boxes_of_the_mlregtest_automata_are_learned_exactly(shared):
    files = sorted((shared / "data/automata/mlregtest").glob("*.att"))
    assert len(files) == 12
    for seed, target in enumerate(map(read_automaton, files)):
        table = seqaudit.batched(lambda words, t=target: t.classify(t.alphabet.encode(words)) == 1)
        options = {"symbols": target.alphabet.symbols, "budget": 120, "seed": seed}
        assert is_language(seqaudit.extract(table, method="exact", **options).to_dict(), target)
