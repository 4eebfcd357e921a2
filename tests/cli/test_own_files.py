"""The writer's promises, through whole commands."""

import json
from pathlib import Path

import pytest
from machines import network, saved

import seqaudit
from seqaudit import InputError
from seqaudit.cli.main import main
from seqaudit.data.pairs import read_pairs


@pytest.fixture(autouse=True)
def networks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(network("1*"), tmp_path / "right")
    saved(network("1*|1110"), tmp_path / "wrong")


@pytest.fixture
def refusal(capsys):
    """Runs a line that must be refused and must change nothing. Gives its message."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def run(line):
        before = contents()
        assert main(line.split()) == 2
        assert contents() == before
        return capsys.readouterr().err

    return run


def test_a_rule_that_is_read_is_not_replaced(refusal):
    assert main(["extract", "wrong", "--max-length", "6", "--out", "d"]) == 0
    assert "d/rule.json is an input" in refusal("extract right --within d/rule.json --out d")
    assert "holds a result of `extract`" in refusal("check right --spec tomita1 --out d")
    with pytest.raises(InputError, match="is an input"):
        seqaudit.extract("right", within="d/rule.json", max_length=4).save("d")
    assert main(["extract", "right", "--max-length", "4", "--out", "d"]) == 0


def test_a_failed_run_leaves_no_folder(refusal):
    refusal("extract missing --out a/b")
    refusal("extract missing")


def test_training_does_not_replace_its_data(refusal):
    Path("d").mkdir()
    for name in ("train", "test"):
        Path(f"d/{name}.tsv").write_text("word\tlabel\nab\t1\nba\t0\n")
    assert "d/test.tsv is an input" in refusal("train --data d/train.tsv d/test.tsv --out d")
    assert "d/test.tsv is an input" in refusal("train --data d --out d")


def test_a_proof_replaces_neither_a_spec_nor_a_certificate(refusal):
    Path("d").mkdir()
    Path("d/spec.json").write_text(json.dumps({"mine": True}))
    assert "d/spec.json was not written" in refusal("prove right --spec tomita1 --out d")
    assert main(["prove", "right", "--spec", "tomita1", "--out", "proof"]) == 0
    assert main(["prove", "right", "--spec", "tomita1", "--out", "proof", "--seed", "1"]) == 0
    assert "already holds" in refusal("prove right --spec tomita1 --within tomita4 --out proof")
    assert "already holds" in refusal("prove wrong --spec tomita1 --out proof")
    with pytest.raises(InputError, match="already holds"):
        seqaudit.prove("wrong", "tomita1").save("proof")
    assert seqaudit.verify("proof").exit_status == 0
    Path("proof/model.safetensors").unlink()
    assert "holds certificate.json" in refusal("prove wrong --spec tomita1 --out proof")


def test_exported_words_run_nothing_and_read_back():
    words = ["=1+1", "-1", "-+", "'=1", "=1'", "@"]
    model = seqaudit.load(lambda word: "+" in word, alphabet="=1+-'@")
    table = seqaudit.predict(model, data=words).save("d") / "predictions.tsv"
    assert "\n'=1+1\t" in table.read_text()
    again = seqaudit.predict(model, data=table).to_dict()["predictions"]
    assert [row["word"] for row in again] == words


def test_exported_pairs_run_nothing_and_read_back():
    Path("suite.txt").write_text("verb = is/are\nsum: =A1 {verb 1*} here\n")
    table = seqaudit.treebank("suite", data="suite.txt").save("d") / "pairs.tsv"
    assert "'=A1 is here\t" in table.read_text()
    assert read_pairs([table]).pairs[0].good == "=A1 is here"
