"""What released versions wrote must open whole. The files under `stored/` are never edited."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import seqaudit
from seqaudit.automata.formats.probabilistic import read_probabilistic
from seqaudit.cli.main import main
from seqaudit.commands.base.catalogue import result_names as command_names

STORED = Path(__file__).parent / "stored"
RESULTS = sorted(path.parent for path in STORED.glob("*/*/result.json"))


def fields_of(folder):
    return json.loads((Path(folder) / "result.json").read_text())


@pytest.fixture(params=sorted(path.name for path in STORED.glob("format-*")))
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / request.param, tmp_path / "stored"))


def test_every_command_has_a_stored_result():
    assert {fields_of(folder)["command"] for folder in RESULTS} == set(command_names())


@pytest.mark.parametrize("folder", RESULTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_result_is_drawn_again(folder, tmp_path):
    stored, redrawn = fields_of(folder), seqaudit.report(folder)
    assert redrawn.to_dict()["results"][0]["result"] == stored
    assert (redrawn.save(tmp_path) / "report.html").stat().st_size > 2000
    headlines = redrawn.opened()[0].headlines().values()
    assert not headlines or any(value is not None for value in headlines)


def test_model_folders_give_the_logits_that_they_gave(release):
    for name, kept in json.loads(Path("logits.json").read_text()).items():
        model = seqaudit.load(name)
        scores = model.scores(model.alphabet.encode(kept["words"]))
        np.testing.assert_allclose(scores, kept["logits"], atol=1e-4)
    scored = seqaudit.pairs("language-model", data="inputs/pairs.csv", cache=False).to_dict()
    assert scored["items"][0] == pytest.approx(fields_of("pairs")["items"][0], abs=1e-4)


def test_an_encoder_is_probed(release):
    result = seqaudit.probe("encoder", data="inputs/reviews.csv", task="label", cache=False)
    assert len(result.to_dict()["probes"]) == len(fields_of("probe")["probes"])


def test_training_resumes(release):
    history = seqaudit.train(resume="train", epochs=3).to_dict()["history"]
    assert (history[:-1], len(history)) == (fields_of("train")["history"], 3)


@pytest.mark.parametrize("name", ["prove", "bounded-proof", "repair"])
def test_certificates_hold(release, name):
    assert seqaudit.verify(name).to_dict()["outcome"] == "proved"


def test_rules_serve_as_specifications(release):
    for model, spec in [
        ("compile", "extract/rule.json"),
        ("compile", "extract/rule.dot"),
        ("counting", "counter-rule"),
    ]:
        result = seqaudit.check(model, spec, max_length=8).to_dict()
        assert (result["stop_reason"], result["faults"]) == ("exhausted", [])
    automaton = read_probabilistic("probabilistic-rule/rule.json")
    kept = fields_of("probabilistic-rule")["automaton"]
    assert automaton.transitions.tolist() == kept["transitions"]


def test_a_sweep_runs_no_job_again(release):
    result = seqaudit.sweep("sweep.toml", checkpoint="sweep").to_dict()
    assert result["jobs"]["reused"] == result["jobs"]["total"] == 2
    assert fields_of("sweep")["table"].items() <= result["table"].items()


def test_a_command_writes_into_its_old_folder_again(release):
    table = Path("sweep/table.csv").read_bytes()
    with pytest.warns(UserWarning, match="from an earlier run"):
        assert main(["sweep", "sweep.toml", "--out", "sweep"]) == 0
    assert main(["sweep", "sweep.toml", "--out", "sweep"]) == 0
    assert fields_of("sweep")["jobs"]["reused"] == 2
    assert Path("sweep/earlier-1/table.csv").read_bytes() == table


def test_suites_run_again(release):
    again = seqaudit.stress("inputs/picky.py:model", data="stress/failures.jsonl").to_dict()
    assert again["labelled"]["accuracy"]["value"] == 0
    made = seqaudit.treebank("suite", data="inputs/suite.txt").save("again")
    assert (made / "pairs.tsv").read_text() == Path("treebank/pairs.tsv").read_text()
