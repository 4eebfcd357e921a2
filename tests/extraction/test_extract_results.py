import json
import pickle
from pathlib import Path

import pytest
from machines import network

import seqaudit

STORED = Path(__file__).parents[1] / "stored" / "format-1"


def holds(new, old):
    """Whether the new value has all that the old one had, with the same types."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old and type(new) is type(old)


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        ("extract", "ExtractResult"),
        ("counter-rule", "ExtractResult"),
        ("probabilistic-rule", "ExtractResult"),
        ("check", "CheckResult"),
        ("demo", "DemoResult"),
    ],
)
def test_a_stored_result_keeps_every_field(folder, kind):
    stored = json.loads((STORED / folder / "result.json").read_text())
    result = getattr(seqaudit, kind).from_dict(stored)
    assert holds(result.to_dict(), stored) and result.conclusion and result.headlines()
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_schema_has_every_kind_of_automaton():
    kinds = {"AutomatonTable", "CounterTable", "ProbabilisticTable"}
    assert kinds <= seqaudit.ExtractResult.json_schema()["$defs"].keys()


def test_the_rule_can_be_run_and_a_pickle_can_be_saved(tmp_path):
    result = seqaudit.extract(network("1*"), max_length=5)
    assert isinstance(result, seqaudit.ExtractResult)
    words = result.automaton.alphabet.encode(["11", "10"])
    assert result.automaton.classify(words).tolist() == [1, 0]
    folder = pickle.loads(pickle.dumps(result)).save(tmp_path)
    assert json.loads((folder / "rule.json").read_text())["kind"] == "dfa"
