import numpy as np
import pytest
import torch
from models.sources import Network
from proof.subjects import classifier, late_fault_tensors, random_model
from safetensors.torch import load_file, save_file

import seqaudit
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import progress_to
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.instruments.proof import own_code
from seqaudit.instruments.proof.repair import Repair
from seqaudit.instruments.proof.tuning import closing, retraining
from seqaudit.models.recurrent.compile.machines import compile_machine

NO_AA = "regex:(b|ab)*a?"
ENDS_IN_AB = "regex:[ab]*ab"


def same_weights(one, other):
    return all(one[name].equal(other[name]) for name in one)


def test_the_whole_story_on_a_users_own_module(cli, tmp_path, open_report, monkeypatch):
    monkeypatch.setattr(own_code, "LENGTHS", (1_100,))
    module, file = Network("lstm", tokens=2, hidden=12), tmp_path / "net.safetensors"
    save_file(module.state_dict(), file)
    content, given = file.read_bytes(), (file, "--alphabet", "ab", "--spec", NO_AA)
    assert cli("check", *given, "--max-faults", 1).status == 1

    run = cli("repair", *given)
    assert (run.status, run.result["outcome"], run.result["faults"]) == (0, "proved", [])
    assert run.result["faults_before"]
    assert file.read_bytes() == content
    old, new = load_file(file), load_file(run.folder / "model.safetensors")
    moved = {row["name"]: row["distance"] for row in run.result["movement"]["tensors"]}
    assert moved == pytest.approx({name: float((new[name] - old[name]).norm()) for name in old})
    assert "How far the weights moved" in open_report(run.folder).inner_text("body")

    module.load_state_dict(new)
    pumped = torch.tensor([[0, 1] * 50_000, [1] * 100_000, [0, 0] + [1] * 99_998])
    with torch.no_grad():
        assert module(pumped).argmax(1).tolist() == [1, 1, 0]
    assert seqaudit.verify(run.folder, model=module, spec=NO_AA).exit_status == 0
    assert cli("verify", run.folder, "--model", file).status == 1
    assert cli("prove", run.folder / "model.safetensors", *given[1:]).status == 0


@pytest.mark.parametrize(
    ("cell", "shape"),
    [
        ("gru", {"activation": "tanh", "outputs": 1}),
        ("gru-paper", {"framed": True, "learned_start": True}),
        ("rnn", {"activation": "gelu", "one_hot": True}),
        ("relu", {}),
        ("lstm", {"proj_size": 6, "readout": "cell"}),
    ],
)
def test_every_architecture_is_repaired(cell, shape, tmp_path):
    result = seqaudit.repair(random_model(cell, hidden=12, **shape), ENDS_IN_AB, budget=60)
    assert result.to_dict()["outcome"] == "proved"
    assert seqaudit.verify(result.save(tmp_path), spec=ENDS_IN_AB).exit_status == 0
    assert seqaudit.check(tmp_path, ENDS_IN_AB, max_length=10).to_dict()["faults"] == []


def test_classes_and_half_precision_weights():
    automaton = random_automaton(3, Alphabet.of("ab"), np.random.default_rng(0), classes=3)
    model = classifier(Network("gru", 2, 12, 3).half().state_dict(), "ab")
    with torch.inference_mode():
        result = seqaudit.repair(model, automaton, budget=60)
    assert result.to_dict()["outcome"] == "proved"
    assert {tensor.dtype for tensor in result.state_dict().values()} == {torch.float16}
    words = all_words(2, 8)
    assert (result.model.scores(words).argmax(1) == automaton.classify(words)).all()


def test_the_threshold_and_the_domain_are_what_is_repaired(tmp_path):
    model, limits = random_model("gru", hidden=12), {"within": "regex:a*b*", "threshold": 0.99}
    result = seqaudit.repair(model, "regex:(aa)*b*", budget=60, **limits)
    assert result.to_dict()["outcome"] == "proved"
    assert not seqaudit.check(result.model, "regex:(aa)*b*", max_length=12, **limits).exit_status
    assert "threshold of 0.99" in seqaudit.verify(result.save(tmp_path)).conclusion


def test_a_network_that_is_provable_already_is_not_touched(tmp_path):
    model = compile_machine(builtin_language("tomita5", None), "lstm")
    done = seqaudit.repair(model, "tomita5", budget=30)
    assert (done.outcome, done.method) == ("proved", "unchanged")
    assert same_weights(done.model.tensors, model.tensors)
    assert "certificate.json" in done.certificate()
    assert seqaudit.verify(done.save(tmp_path)).exit_status == 0


def test_a_seed_gives_the_same_weights():
    model = random_model("rnn")
    one, other = (seqaudit.repair(model, "regex:[ab]*a", seed=3) for _ in range(2))
    assert one.to_dict()["outcome"] == "proved"
    assert same_weights(one.state_dict(), other.state_dict())


def test_tuning_that_only_does_harm_is_thrown_away(monkeypatch):
    def ruin(tunable):
        return model.with_tensors({name: -tensor for name, tensor in model.tensors.items()})

    model = classifier(late_fault_tensors(200), "01")
    monkeypatch.setattr(Repair, "_compile", lambda _: False)
    for tuner in (closing, retraining):
        monkeypatch.setattr(tuner.Tunable, "snapshot", ruin)
    result = seqaudit.repair(model, "regex:[01]*", budget=3)
    assert (result.to_dict()["method"], result.exit_status) == ("unchanged", 1)
    assert same_weights(result.state_dict(), model.tensors)
    assert result.conclusion.startswith("Not repaired")


def test_a_language_that_is_not_regular_is_repaired_from_faults(tmp_path):
    model = random_model("lstm", hidden=8)
    result = seqaudit.repair(model, "anbn", examples=["ab", "aabb", "aab", "ba"], budget=5)
    fields = result.to_dict()
    assert (fields["method"], fields["proof"], result.exit_status) == ("faults", None, 1)
    before, after = (
        [g[when]["wrong"] for g in fields["agreement"]] for when in ("before", "after")
    )
    assert (np.array(after) <= before).all()
    assert sum(after) < sum(before)
    assert result.conclusion.startswith("Improved, but not proved")
    assert seqaudit.verify(result.save(tmp_path)).to_dict()["outcome"] == "invalid"


def test_an_interruption_keeps_a_network_that_is_no_worse(tmp_path):
    def interrupt(text):
        if text.startswith("tuning, step 100"):
            raise KeyboardInterrupt

    with progress_to(interrupt):
        result = seqaudit.repair(random_model("rnn", hidden=4), "regex:((a|b){7})*")
    assert result.exit_status == 130
    assert all(g["after"]["wrong"] <= g["before"]["wrong"] for g in result.to_dict()["agreement"])
    assert (result.save(tmp_path) / "model.safetensors").exists()


def test_the_input_is_never_overwritten(tmp_path, capsys):
    from seqaudit.cli.main import main

    file = tmp_path / "model.safetensors"
    save_file(late_fault_tensors(5), file)
    content, options = file.read_bytes(), ["--alphabet", "01", "--spec", "regex:[01]*"]
    assert main(["repair", str(file), *options, "--out", str(tmp_path)]) == 2
    assert "already holds a model" in capsys.readouterr().err
    repaired = seqaudit.repair(file, "regex:[01]*", alphabet="01", budget=60)
    assert repaired.method != "unchanged"  # saving the same bytes again would be harmless
    with pytest.raises(seqaudit.InputError, match="already holds a model"):
        repaired.save(tmp_path)
    assert file.read_bytes() == content


def test_an_answer_that_the_model_lacks_is_refused():
    automaton = random_automaton(4, Alphabet.of("ab"), np.random.default_rng(1), classes=4)
    with pytest.raises(seqaudit.InputError, match="has no output"):
        seqaudit.repair(random_model("gru", outputs=3), automaton)


def test_a_trained_network_is_repaired_and_proved_again(shared):
    folder = shared / "networks/trained/tomita1-gru50"
    result = seqaudit.repair(folder / "model.safetensors", "tomita1", alphabet="01", budget=90)
    assert result.to_dict()["outcome"] == "proved"
    assert seqaudit.prove(result.state_dict(), "tomita1", alphabet="01").exit_status == 0
