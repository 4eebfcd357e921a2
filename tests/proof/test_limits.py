"""No proof says more than it shows: of a module's code, or within a folder's own limits."""

import json
import shutil

import pytest
import torch
from proof.subjects import classifier, late_fault_tensors
from torch import nn

import seqaudit
from seqaudit.automata.languages import builtin_language
from seqaudit.instruments.proof import own_code
from seqaudit.models.recurrent.compile.machines import compile_machine

EVERYTHING = "regex:[01]*"


class Cutting(nn.Module):
    """It accepts the words without a 0, going by the part of them that it keeps."""

    def __init__(self, kept):
        super().__init__()
        self.kept = kept
        self.embedding, self.rnn = nn.Embedding(2, 1), nn.RNN(1, 1, batch_first=True)
        self.fc = nn.Linear(1, 1)
        values = [[[1.0], [0.0]], [[20.0]], [[8.0]], [0.0], [0.0], [[-6.0]], [3.0]]
        for parameter, value in zip(self.parameters(), values, strict=True):
            parameter.data = torch.tensor(value)
        self.rnn.bias_hh_l0.data.fill_(-3)

    def forward(self, x):
        return self.fc(self.rnn(self.embedding(x[:, self.kept]))[0][:, -1])


@pytest.fixture(autouse=True)
def shorter_words(monkeypatch):
    monkeypatch.setattr(own_code, "LENGTHS", (1_100,))


@pytest.mark.parametrize("kept", [slice(1024), slice(-1024, None)])
def test_a_module_that_cuts_its_input_is_refuted(kept):
    result = seqaudit.prove(Cutting(kept), "tomita1", alphabet="01")
    assert (result.outcome, result.code.differs_at) == ("refuted", 1_100)
    assert result.faults[0].word.count("0") == 1


def test_a_modules_proof_says_how_far_its_code_was_compared(tmp_path):
    module = seqaudit.load(Cutting(slice(1200)), alphabet="01")
    result = seqaudit.prove(module, "tomita1")
    assert result.outcome == "proved"
    assert "A proof is of the weights" in result.conclusion
    assert "up to 1,100 symbols" in result.conclusion
    assert seqaudit.prove(module, "tomita1", examples=["1" * 1200 + "0"]).outcome == "refuted"

    cutting = seqaudit.load(Cutting(slice(1024)), alphabet="01")
    result.save(tmp_path)
    assert seqaudit.verify(tmp_path, model=cutting).outcome == "invalid"
    assert seqaudit.verify(tmp_path, model=cutting, max_length=1024).outcome == "proved"
    with pytest.raises(seqaudit.InputError, match="no proof of them holds for it"):
        seqaudit.repair(cutting, "tomita1")


@pytest.mark.parametrize(
    ("limit", "kind", "shown"),
    [
        ({"max_length": 3}, "length", "up to 3 symbols"),
        ({"within": "regex:01"}, "domain", "regex:01"),
        ({"threshold": 0.001}, "threshold", "0.001"),
    ],
)
def test_a_limit_from_the_folder_is_shown_and_is_not_strict(limit, kind, shown, tmp_path):
    faulty = classifier(late_fault_tensors(5), "01")
    seqaudit.prove(faulty, EVERYTHING, **limit).save(tmp_path)
    own = {"model": faulty, "spec": EVERYTHING}
    lenient = seqaudit.verify(tmp_path, **own)
    assert [each.model_dump() for each in lenient.limits] == [
        {"kind": kind, "value": shown, "origin": "folder"}
    ]
    assert shown in lenient.conclusion
    assert f"limit of {kind} came from the folder" in lenient.conclusion
    assert seqaudit.verify(tmp_path, strict=True, **own).exit_status == 1
    assert seqaudit.verify(tmp_path, strict=True, **own, **limit).exit_status == 0


def test_cutting_that_only_the_folders_card_states_is_a_limit(tmp_path):
    cut = classifier(late_fault_tensors(5), "01", truncate_to=3)
    folder = seqaudit.prove(cut, EVERYTHING).save(tmp_path / "proof")
    deployed = shutil.copy(folder / "model.safetensors", tmp_path / "deployed.safetensors")
    assert seqaudit.verify(folder, strict=True).outcome == "proved"
    assert seqaudit.verify(folder, strict=True, model=deployed).outcome == "invalid"
    assert seqaudit.verify(folder, strict=True, model=deployed, truncate_to=3).outcome == "proved"


@pytest.mark.parametrize("longest", [None, 2**61])
def test_every_word_of_an_endless_claim_is_refused_at_once(longest, tmp_path):
    model = compile_machine(builtin_language("tomita1", None), "gru")
    header = seqaudit.prove(model, "tomita1").save(tmp_path) / "certificate.json"
    changes = {"method": "every-word", "max_length": longest}
    header.write_text(json.dumps(json.loads(header.read_text()) | changes))
    for within in (None, "regex:1*"):
        assert "to run them all" in seqaudit.verify(tmp_path, within=within).reason
