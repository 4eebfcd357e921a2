"""A folder that has been tampered with is found out by arithmetic."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import seqaudit
from seqaudit.automata.formats.json_table import to_dict, to_json
from seqaudit.automata.languages import builtin_language
from seqaudit.core.files import sha256_of
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.models.recurrent.compile.machines import compile_machine

TOMITA3 = builtin_language("tomita3", None)


@pytest.fixture(scope="module", params=["lstm", "gru"])
def original(request, tmp_path_factory):
    result = seqaudit.prove(compile_machine(TOMITA3, request.param), "tomita3")
    return result.save(tmp_path_factory.mktemp("proof"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def outcome(folder, **options):
    return seqaudit.verify(folder, **options).to_dict()["outcome"]


def edit_json(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def edit_arrays(path, change):
    arrays = {name: array.copy() for name, array in load_file(path).items()}
    change(arrays)
    save_file(arrays, path)


def test_any_weight_that_causes_a_fault_is_caught_though_the_hash_matches(original, folder):
    rng, words, path = np.random.default_rng(0), all_words(2, 8), folder / "model.safetensors"
    faulty = 0
    for _ in range(30):
        tensors = {k: v.copy() for k, v in load_file(original / path.name).items()}
        tensor = tensors[rng.choice(sorted(tensors))]
        tensor.flat[rng.integers(tensor.size)] += rng.normal(0, 100)
        save_file(tensors, path)
        card = folder / "model.safetensors.card.json"
        edit_json(card, weights={"file": path.name, "sha256": sha256_of(path)})
        if (seqaudit.load(folder).scores(words).argmax(1) != TOMITA3.classify(words)).any():
            faulty += 1
            assert outcome(folder) == outcome(original, model=path) == "invalid"
    assert faulty >= 5


def test_every_shrunken_box_is_caught(original, folder):
    arrays = load_file(original / "boxes.safetensors")
    for box in range(len(arrays["low"])):
        for end in ("low", "high"):
            changed = {name: array.copy() for name, array in arrays.items()}
            unit = (arrays["high"][box] - arrays["low"][box]).argmax()
            other = arrays["high" if end == "low" else "low"]
            changed[end][box, unit] = other[box, unit]
            save_file(changed, folder / "boxes.safetensors")
            assert outcome(folder) == "invalid"


@pytest.mark.parametrize(
    "change",
    [
        lambda a: (a["low"][1:].fill(-9), a["high"][1:].fill(9)),
        lambda a: (a["low"].fill(-np.inf), a["high"].fill(np.inf)),
        lambda a: a["high"][1:].fill(np.nan),
        lambda a: a.update(low=a["high"], high=a["low"]),
        lambda a: a["successors"].fill(-1),
        lambda a: a["successors"][-1].fill(-1),
        lambda a: a["successors"].fill(0),
        lambda a: a["successors"].fill(10**9),
        lambda a: a.update(successors=a["successors"][:, :1].copy()),
        lambda a: a.update({name: array[:0] for name, array in a.items()}),
        lambda a: a.update(low=a["low"][:, :1].copy(), high=a["high"][:, :1].copy()),
    ],
)
def test_boxes_that_prove_nothing_are_invalid(folder, change):
    edit_arrays(folder / "boxes.safetensors", change)
    assert outcome(folder) == "invalid"


def test_every_other_specification_is_invalid(folder):
    for state, symbol, target in np.ndindex(TOMITA3.size, 2, TOMITA3.size):
        spec = to_dict(TOMITA3)
        same = spec["transitions"][state][symbol] == target
        spec["transitions"][state][symbol] = target
        assert outcome(folder, spec=spec) == ("proved" if same else "invalid")
    assert outcome(folder, spec=lambda word: True) == "invalid"
    (folder / "spec.json").write_text(to_json(builtin_language("tomita4", None)))
    assert outcome(folder) == "invalid"


def test_the_same_language_in_another_form_is_accepted(folder):
    spec = to_dict(TOMITA3)
    size = TOMITA3.size  # two copies of each state, the alphabet reversed
    rows = [[b + size, a] for a, b in spec["transitions"]] * 2
    accepting = [*spec["accepting"], *(state + size for state in spec["accepting"])]
    twin = {"alphabet": ["1", "0"], "start": size, "accepting": accepting, "transitions": rows}
    assert outcome(folder, spec=twin) == "proved"


def test_deployed_weights_are_read_as_they_say_or_else_as_the_folders(folder, tmp_path):
    deployed = shutil.copy(folder / "model.safetensors", tmp_path / "deployed.safetensors")
    assert outcome(folder, model=deployed) == outcome(folder, model=folder) == "proved"
    assert outcome(folder, model=deployed, alphabet="10") == "invalid"
    assert outcome(folder, model=deployed, accept=0) == "invalid"


def test_a_narrowed_claim_is_said_and_not_hidden(folder):
    edit_json(folder / "certificate.json", max_length=2, threshold=0.25)
    said = seqaudit.verify(folder).conclusion
    assert "up to 2 symbols" in said
    assert "threshold of 0.25" in said
    assert "every length" not in said


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("certificate.json", "{", "not valid JSON"),
        ("certificate.json", "[]", "certificate.json"),
        ("certificate.json", '{"format": 3}', "format 3"),
        ("certificate.json", '{"format": 1, "method": "trust"}', "method"),
        ("boxes.safetensors", "rubbish", "damaged"),
        ("boxes.safetensors", None, "does not exist"),
        ("spec.json", None, "does not exist"),
    ],
)
def test_a_damaged_folder_is_bad_input(folder, name, content, message):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(seqaudit.InputError, match=message):
        seqaudit.verify(folder)


def test_exit_statuses(cli, folder, tmp_path):
    assert cli("verify", folder, "--spec", "tomita3").status == 0
    assert cli("verify", folder, "--spec", "tomita7").status == 1
    assert cli("verify", tmp_path / "nowhere").status == 2
    (folder / "certificate.json").unlink()
    unproved = cli("verify", folder)
    assert (unproved.status, unproved.result["outcome"]) == (1, "invalid")
