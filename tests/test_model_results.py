"""The results that hold a network: they pickle, and their folders cost the user no file."""

import pickle

import numpy as np
import pytest

import seqaudit
from seqaudit import InputError
from seqaudit.cli.main import main

TINY = {"words": 60, "max_length": 6, "embedding": 3, "epochs": 1}
MAKERS = {
    "compile": lambda: seqaudit.compile("anbn"),
    "prove": lambda: seqaudit.prove(seqaudit.compile("tomita1").model, "tomita1"),
    "refute": lambda: seqaudit.prove(seqaudit.compile("tomita1").model, "tomita2"),
    "repair": lambda: seqaudit.repair(seqaudit.compile("tomita1").model, "tomita1"),
    "train": lambda: seqaudit.train("tomita4", hidden=3, **TINY),
    "cnn": lambda: seqaudit.train("tomita4", cell="CNN", filters=2, **TINY),
    "language": lambda: seqaudit.train("tomita4", task="language-model", hidden=3, **TINY),
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def write_table(path, labels=("0", "1")):
    rows = [f"{'a' * n}{end}\t{labels[end == 'b']}" for n in range(1, 11) for end in "bc"]
    path.write_text("\n".join(["word\tlabel", *rows]))
    return path


@pytest.mark.parametrize("name", MAKERS)
def test_a_pickle_has_the_network_and_the_files(name):
    result = MAKERS[name]()
    copy = pickle.loads(pickle.dumps(result))
    words = result.model.alphabet.encode([result.model.alphabet.symbols])
    assert copy == result
    np.testing.assert_array_equal(copy.model.scores(words), result.model.scores(words))
    assert getattr(copy, "examples", None) == getattr(result, "examples", None)
    if name in ("prove", "repair"):
        assert copy.certificate() == result.certificate() != {}


def test_a_result_read_from_json_says_where_its_network_is():
    again = seqaudit.CompileResult.from_dict(seqaudit.compile("tomita1").to_dict())
    with pytest.raises(InputError, match="Open its folder"):
        again.model  # noqa: B018


def test_a_refutation_leaves_an_earlier_certificate_alone(tmp_path):
    before = contents(MAKERS["prove"]().save(tmp_path))
    with pytest.raises(InputError, match="already holds a model"):
        MAKERS["refute"]().save(tmp_path)
    assert contents(tmp_path) == before


def test_training_never_replaces_its_own_data(tmp_path, capsys):
    tables = [str(write_table(tmp_path / name)) for name in ("train.tsv", "test.tsv")]
    before = contents(tmp_path)
    assert main(["train", "--data", *tables, "--out", str(tmp_path)]) == 2
    assert "is an input of this run" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["prove", "repair"])
def test_options_given_with_a_loaded_model_are_not_ignored(command):
    model = seqaudit.compile("tomita1").model
    with pytest.warns(UserWarning, match="readout"):
        result = getattr(seqaudit, command)(model, "tomita1", readout="mean")
    assert "--readout cannot be applied" in result.conclusion
    assert not model.description.caveats


def test_a_label_map_names_the_classes_of_a_trained_network(tmp_path):
    table = write_table(tmp_path / "words.tsv")
    trained = seqaudit.train(data=table, label_map="0=plain,1=marked", accept="marked", epochs=1)
    assert trained.model.class_names == ("plain", "marked")
    with pytest.raises(InputError, match="label-map"):
        seqaudit.train(data=table, label_map="yes=marked")
    with pytest.raises(InputError, match="--label-map does not go with a SPEC"):
        seqaudit.train("tomita1", label_map="0=plain")


def test_training_takes_columns_in_memory(tmp_path):
    words = [f"{'a' * n}{end}" for n in range(1, 11) for end in "bc"]
    trained = seqaudit.train(data={"text": words, "label": ["x", "y"] * 10}, hidden=3, epochs=1)
    assert (sum(trained.data.words.values()), trained.data.files) == (20, [])
    assert seqaudit.load(trained.save(tmp_path)).class_names == ("x", "y")
