"""No example, however long, and no slow model uses up the time of the other stages."""

import numpy as np
import pytest
from machines import is_language, network, regex, spelt

import seqaudit
from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.instruments.rows import Rows

LONG = "01" * 50_000
NEEDLE = "0110100110010110100101100110"


class Clock:
    """Stands in for real time, which passes only while the model works."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr("time.perf_counter", lambda: self.now)

    def model(self, accepts, a_word=0.0, a_symbol=0.0):
        def slow(word):
            self.now += a_word + a_symbol * len(word)
            return accepts(word)

        return seqaudit.load(slow, alphabet="01")


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def test_a_long_example_hides_no_fault_and_is_counted(clock):
    model = clock.model(lambda word: word == NEEDLE, 1e-3, 1e-3)
    result = seqaudit.check(model, lambda word: False, examples=[LONG, NEEDLE], budget=20)
    assert spelt(result.to_dict()["faults"]) == [NEEDLE]
    assert "1 example was not run." in result.conclusion
    assert result.run.seconds < 21


def test_a_long_example_is_run_if_there_is_time(clock):
    model = clock.model(lambda word: len(word) == 2_500, 1e-3)
    result = seqaudit.check(model, "regex:2", examples=[LONG[:2_500]], max_faults=1, budget=20)
    assert [len(fault.word) for fault in result.faults] == [2_500]
    assert "not run" not in result.conclusion


def test_a_slow_model_gets_to_its_examples(clock):
    model = clock.model(lambda word: word == NEEDLE, 0.2)
    result = seqaudit.check(model, "regex:2", examples=[NEEDLE], budget=10)
    assert spelt(result.to_dict()["faults"]) == [NEEDLE]


def test_many_examples_leave_time_to_search(clock):
    model = clock.model(lambda word: word == "11", 0.02)
    examples = [f"{n:020b}" for n in range(2_000)]
    result = seqaudit.check(model, "regex:2", examples=examples, budget=10)
    assert spelt(result.to_dict()["faults"]) == ["11"]
    assert 1_700 < result.search.examples_not_run < 2_000


def test_a_long_example_is_left_out_of_learning(brief_search):
    examples = [LONG, "011", "10", "1"]
    result = seqaudit.extract(network(".*11.*"), examples=examples, budget=60)
    assert is_language(result.to_dict(), regex(".*11.*"))
    assert (result.examples.given, result.examples.not_run) == (4, 1)
    assert "1 example was not run." in result.conclusion


def test_rows_are_answered_before_a_long_one_and_by_a_slow_model(clock):
    model = clock.model(lambda word: "11" in word, 0.5, 1e-3)
    examples = [LONG, *(f"{n:b}" for n in range(100))]
    given = open_search(SearchOptions(model, examples=examples, budget=10))
    rows = Rows.answered(given.oracle, given.typed_examples(), np.random.default_rng(0))
    assert len(rows) >= 15 and given.oracle.budget.elapsed < 11
    assert rows.answers.tolist() == ["11" in text for text in rows.examples.texts]
