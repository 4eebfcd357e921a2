"""One-sided properties: proved, refuted or left unknown, and verified again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from proof.subjects import classifier, last_token_rnn, late_fault_tensors

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.models.recurrent.compile.machines import compile_machine

STORED = Path(__file__).parents[1] / "stored" / "added" / "property-proofs"

ENDS_IN_A = {"name": "ends in a", "words": "regex:.*a", "label": 1}
SHORT = {"name": "short", "words": "regex:.*b", "label": 0, "max_length": 9}
DOUBLED = {"name": "doubled", "replace": ["^a", "aa"]}


def written(folder, *entries):
    lines = [["[[property]]", *(f"{k} = {json.dumps(v)}" for k, v in x.items())] for x in entries]
    path = folder / "properties.toml"
    path.write_text("\n".join(line for own in lines for line in own))
    return path


def padded_model():
    return last_token_rnn("a", pad_to=4, pad_side="left", truncate="left", unknown="pad")


def outcomes(result):
    return [each["outcome"] for each in result.to_dict()["properties"]]


def test_each_kind_gets_its_outcome_and_the_proofs_verify(tmp_path):
    false = {"name": "false", "words": "regex:b+", "label": 1}
    path = written(tmp_path, ENDS_IN_A, SHORT, DOUBLED, false)
    result = seqaudit.prove(padded_model(), properties=path, examples=["ab", "aa"], budget=60)
    assert (outcomes(result), result.exit_status) == (
        ["proved", "proved", "none found", "fails"],
        1,
    )
    folder = result.save(tmp_path / "proof")
    assert seqaudit.ProveResult.from_dict(result.to_dict()).conclusion == result.conclusion
    assert outcomes(seqaudit.verify(folder, properties=path)) == [
        "proved",
        "proved",
        "not provable",
        "invalid",
    ]
    assert seqaudit.verify(folder, strict=True).outcome == "invalid"  # for the length of one
    path = written(tmp_path, ENDS_IN_A, SHORT, DOUBLED)
    named = seqaudit.verify(folder, properties=path, strict=True)
    assert (named.outcome, [each.origin for each in named.limits]) == ("proved", ["properties"])
    assert "1 property of a kind that only `check` can test" in named.conclusion
    for wider in ({"words": "regex:.*a."}, {"label": 0}):
        path = written(tmp_path, ENDS_IN_A | wider)
        assert seqaudit.verify(folder, properties=path).outcome == "invalid"
    assert seqaudit.verify(folder, properties=written(tmp_path, DOUBLED)).outcome == "invalid"


def test_a_property_of_one_class_among_many(tmp_path):
    table = np.array([[1, 0], [2, 1], [0, 2]])
    counting = Automaton(Alphabet.of("ab"), table, np.arange(3), 0, ("none", "one", "two"))
    path = written(tmp_path, {"name": "two", "words": "regex:(aaa)*ab*a", "label": "two"})
    result = seqaudit.prove(compile_machine(counting, "lstm"), properties=path)
    assert (result.outcome, result.exit_status) == ("proved", 0)
    checked = seqaudit.verify(result.save(tmp_path / "proof"), strict=True)
    assert "answers two on all words of every length in regex:(aaa)*ab*a" in checked.conclusion


def test_a_fault_beyond_any_search_leaves_a_property_unknown(tmp_path):
    path = written(tmp_path, {"name": "ones", "words": "regex:1*", "label": 1})
    result = seqaudit.prove(classifier(late_fault_tensors(3e6), "01"), properties=path, budget=0.3)
    assert (outcomes(result), result.exit_status) == (["unknown"], 1)
    assert seqaudit.verify(result.save(tmp_path / "none")).outcome == "invalid"


def test_a_stored_certificate_of_format_2_verifies():
    assert outcomes(seqaudit.verify(STORED)) == ["proved", "proved"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spec": "evil.py:run"}, "spec"),
        ({"spec": {"alphabet": ["a"]}}, "certificate.json"),
        ({"spec": "regex:x{9}", "within": "regex:a"}, "holds no word"),
        ({"property": None}, "several claims"),
        ({"property": {"name": "", "label": "third"}}, "none of the model's labels"),
    ],
)
def test_a_damaged_claim_is_bad_input(change, message, tmp_path):
    header = shutil.copytree(STORED, tmp_path / "copy") / "certificate.json"
    data = json.loads(header.read_text())
    data["claims"][0] |= change
    header.write_text(json.dumps(data))
    with pytest.raises(seqaudit.InputError, match=message):
        seqaudit.verify(header.parent)
