"""First failures that rest on a near-tie. Each is planted well inside the limit, on either side."""

import json
import math

import pytest
import torch

import seqaudit
from seqaudit.instruments.extraction.oracle import Oracle

RIGHT, WRONG, CLEARLY_WRONG = -0.004, 0.004, 0.04
CAVEAT = (
    "n = 40 is a near-tie, which may fall the other way on other hardware; "
    "the first clear failure is at n = 41."
)
DOMAIN = {"within": "regex:a*b*", "max_length": 400, "budget": 120}
# By how much a^40 b^39 is accepted; the first failure, whether it is a near-tie; the first
# near-tie; the first clear failure.
ONSETS = [
    (WRONG, (40, True, 40, 41)),
    (RIGHT, (41, False, 40, 41)),
    (CLEARLY_WRONG, (40, False, None, 40)),
]


def drifting(lead, n=40):
    """Accepts when the b's have caught up. An a adds under 1: a^n b^(n-1) gets logit `lead`."""
    step = 1 - (1 - math.atanh((0.3 - lead) / 4)) / n
    gates = torch.full((4, 2), 20.0)
    gates[0, 0], gates[2, 1] = math.log(step / (1 - step)), -20
    tensors = {"rnn.weight_ih_l0": gates, "rnn.weight_hh_l0": torch.zeros(4, 1)}
    tensors |= {"rnn.bias_ih_l0": torch.zeros(4), "rnn.bias_hh_l0": torch.zeros(4)}
    tensors |= {"fc.weight": torch.tensor([[-4.0]]), "fc.bias": torch.tensor([0.3])}
    return seqaudit.load(tensors, alphabet="ab")


def hesitant(lead_at):
    """A black box for a^n b^n, but for the logit `lead_at(n)` on a^n b^(n-1)."""

    def probability(word):
        a, b = word.count("a"), word.count("b")
        if word != "a" * a + "b" * b or not a or a - b not in (0, 1):
            return 0.01
        return 0.99 if a == b else 1 / (1 + math.exp(-lead_at(a)))

    return probability


def onset(fields):
    keys = ("first_failure", "near_tie", "first_near_tie", "first_clear_failure")
    return tuple(fields[key] for key in keys)


def one_b_short(result):
    variants = result.to_dict()["sweeps"][0]["variants"]
    return next(own for own in variants if own["offsets"] == [0, -1])


@pytest.mark.parametrize(("lead", "expected"), ONSETS)
def test_check_tells_a_near_tie_from_a_clear_failure(lead, expected):
    result = seqaudit.check(drifting(lead), "anbn", max_faults=3, **DOMAIN)
    assert onset(one_b_short(result)) == expected
    assert (CAVEAT in result.conclusion) == (lead != CLEARLY_WRONG)
    faults = {"".join(own["word"]): own["near_tie"] for own in result.to_dict()["faults"]}
    assert faults["a" * expected[0] + "b" * (expected[0] - 1)] == expected[1]


@pytest.mark.parametrize(("lead", "expected"), ONSETS)
@pytest.mark.usefixtures("brief_search")
def test_counters_tells_a_near_tie_from_a_clear_failure(lead, expected):
    result = seqaudit.counters(drifting(lead, 41), budget=120)  # b^40 a^41 has the same counts
    (counter,) = result.to_dict()["counters"]
    assert counter["shape"]["cycles"] == [["b"], ["a"]]
    assert (onset(counter["turning"]), counter["range"]) == (expected, expected[0] - 1)
    assert (CAVEAT in result.conclusion) == (lead != CLEARLY_WRONG)


@pytest.mark.parametrize(("stepper", "ordinary", "first"), [(RIGHT, WRONG, 40), (WRONG, RIGHT, 41)])
def test_the_ordinary_pass_decides_a_near_tie(monkeypatch, stepper, ordinary, first):
    scores_along = drifting(ordinary).scores_along
    monkeypatch.setattr(Oracle, "confirm", lambda self, *asked: self._decide(scores_along(*asked)))
    result = seqaudit.check(drifting(stepper), "anbn", max_faults=3, **DOMAIN)
    assert onset(one_b_short(result)) == (first, first == 40, 40, 41)


def test_the_clear_failure_is_sought_in_later_blocks_and_joins_the_family():
    model = hesitant(lambda n: -3 if n < 20 else WRONG if n < 70 else 3)
    result = seqaudit.check(model, "anbn", alphabet="ab", max_faults=1, **DOMAIN)
    assert onset(one_b_short(result)) == (20, True, 20, 70)
    assert "first accepts a^n b^(n-1) at n = 20 (a near-tie)" in result.conclusion
    short = DOMAIN | {"max_length": 140, "within": "regex:a{20}b*|a{70}b*"}
    found = seqaudit.check(model, "anbn", alphabet="ab", max_faults=2, **short).to_dict()
    assert [(len(own["word"]), own["family"]) for own in found["faults"]] == [(39, 0), (139, 0)]


def test_a_clear_failure_is_not_awaited_for_ever():
    model = hesitant(lambda n: -3 if n < 10 else WRONG)
    result = seqaudit.check(model, "anbn", alphabet="ab", max_faults=1, **DOMAIN)
    tried_to = result.to_dict()["sweeps"][0]["tried_to"]
    assert onset(one_b_short(result)) == (10, True, 10, None)
    assert 40 <= tried_to < 200
    assert f"no clear failure up to n = {tried_to}." in result.conclusion


@pytest.mark.parametrize("limit", [{"max_length": 78}, {"within": "regex:a{0,39}b*"}])
@pytest.mark.parametrize("is_network", [True, False])
def test_a_near_tie_outside_the_domain_is_not_reported(limit, is_network):
    model = drifting(WRONG) if is_network else hesitant(lambda n: WRONG if n >= 40 else -3)
    options = DOMAIN | limit | ({"max_faults": 3} if is_network else {"alphabet": "ab"})
    result = seqaudit.check(model, "anbn", **options | {"budget": 2})
    assert onset(one_b_short(result)) == (None, None, None, None)


def test_the_terminal_and_the_report_name_it_also_for_earlier_results(cli, tmp_path):
    folder = seqaudit.check(drifting(WRONG), "anbn", max_faults=3, **DOMAIN).save(tmp_path / "new")
    run = cli("report", folder)
    assert CAVEAT in " ".join(run.out.split())
    page = (run.folder / "report.html").read_text()
    assert CAVEAT in page
    assert "e-03, a near-tie" in page

    fields = json.loads((folder / "result.json").read_text())
    for variant in fields["sweeps"][0]["variants"]:
        del variant["near_tie"], variant["first_near_tie"], variant["first_clear_failure"]
    (folder / "result.json").write_text(json.dumps(fields))
    run = cli("report", folder)
    first_failures = run.out.split("First failures")[1].split("Faults")[0]
    assert "e-03, a near-tie" in first_failures
    assert "clear failure" not in run.out


def test_extract_names_a_near_tie_in_its_conclusion(shared):
    weights = shared / "networks/trained/anbn-lstm10/model.safetensors"
    threshold = 1 / (1 + math.exp(-0.022))  # a^131 b^130 has the logit 0.026
    options = {"within": "regex:a*b*", "max_exceptions": 1, "budget": 120}
    result = seqaudit.extract(weights, alphabet="ab", threshold=threshold, **options)
    assert onset(one_b_short(result)) == (131, True, 131, 132)
    assert "n = 131 is a near-tie" in result.conclusion
