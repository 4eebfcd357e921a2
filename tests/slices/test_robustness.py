import re
import zlib

import numpy as np
import pytest
import torch
from planted_rows import opened_rows, random_texts
from torch import nn

from seqaudit.commands.common import robustness_view as view
from seqaudit.core.budget import Budget
from seqaudit.instruments.robustness.discards import find_discards
from seqaudit.instruments.robustness.flips import find_flips
from seqaudit.instruments.robustness.repeats import try_repeats
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.slices.search import find_slices

TEXTS = sorted(set(random_texts(60, "abc", (3, 9))))


def graded(text):
    return zlib.crc32(text.encode()) % 997 / 1000 + 0.001


def test_the_fewest_edits_are_found_where_they_are_known():
    def needed(text):
        return text.count("a") - 2 if text.count("a") >= 3 else 3 - text.count("a")

    def model(text):
        return 1 / (1 + 2 ** (2.5 - text.count("a")))

    report = find_flips(*opened_rows(model, TEXTS, alphabet="abc"))
    assert [x.count for x in report.flipped] == [
        sum(needed(text) <= most for text in TEXTS) for most in (1, 2, 3, 4)
    ]
    assert report.baseline.count < report.flipped[0].count
    assert report.examples
    for flip in report.examples:
        assert flip.edits == needed(flip.before.text)
        assert (model(flip.before.text) > 0.5) != (model(flip.after.text) > 0.5)
    assert "true label" in view.flips_sentence(report)
    assert view.flips_blocks(report)


def test_edits_stay_in_the_domain_and_start_from_right_answers():
    texts = [f"{text}c" for text in TEXTS]
    options = {"alphabet": "abc", "within": "regex:.*c"}
    report = find_flips(*opened_rows(lambda text: text[-1:] == "c", texts, **options))
    assert report.flipped[-1].count == 0
    given = opened_rows(lambda text: text[:1] == "a", texts, ["1"] * len(texts), **options)
    report = find_flips(*given)
    assert report.rows == report.flipped[0].count == sum(text[0] == "a" for text in texts)
    assert all(flip.after.text.endswith("c") for flip in report.examples)


def test_long_inputs_collapse_to_one_class():
    def model(text):
        return "long" if len(text) > 40 else text[:1] or "a"

    report = try_repeats(*opened_rows(model, TEXTS, alphabet="abc"))
    trials = {(trial.kind, trial.factor): trial for trial in report.trials}
    assert trials["whole", 4].changed.count == trials["joined", 1].changed.count == 0
    assert not trials["whole", 4].collapses
    assert (report.worst.changed.share, report.worst.answer) == (1, "long")
    assert report.worst.collapses
    example = trials["whole", 16].examples[0]
    assert example.after.text == example.before.text * 16
    assert "get long" in view.repeats_sentence(report)
    assert try_repeats(*opened_rows(model, TEXTS, alphabet="abc", max_length=40)).worst is None


def test_an_error_at_some_length_is_a_finding():
    def model(text):
        if len(text) > 50:
            raise IndexError("no such position")
        return graded(text)

    given = opened_rows(model, TEXTS, alphabet="abc")
    report = try_repeats(*given)
    assert report.failure.length == len(report.failure.text) == 51
    assert "no such position" in view.repeats_sentence(report)
    assert view.repeats_blocks(report)
    assert find_discards(*given).truncation is None


@pytest.mark.parametrize(("part", "keeps"), [(slice(6), "first"), (slice(-6, None), "last")])
def test_queries_find_where_a_black_box_stops_reading(part, keeps):
    report = find_discards(*opened_rows(lambda text: graded(text[part]), TEXTS, alphabet="abc"))
    assert (report.truncation.keeps, report.truncation.length) == (keeps, 6)
    (loss,) = report.losses
    assert loss.rows.count == sum(len(text) > 6 for text in TEXTS)
    assert loss.examples[0].second.text == loss.examples[0].first.text[part]


def test_forgetting_and_bare_labels_are_not_taken_for_truncation():
    def fading(text):
        return 0.1 + sum("abc".index(x) * 0.7**at for at, x in enumerate(text[::-1])) / 10

    report = find_discards(*opened_rows(fading, TEXTS, alphabet="abc"))
    assert (report.truncation, report.truncation_checked) == (None, True)
    report = find_discards(*opened_rows(lambda text: "ab" in text, TEXTS, alphabet="abc"))
    assert (report.truncation, report.truncation_checked) == (None, False)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.head = nn.Embedding(5, 4), nn.Linear(8, 2)
        self.rnn = nn.GRU(4, 8, batch_first=True)

    def forward(self, tokens):
        return self.head(self.rnn(self.embedding(tokens))[0][:, -1])


def of_network(texts, labels=None):
    rules = {"case": "lower", "delete": "-", "split": "characters", "truncate": "right"}
    symbols = ["<pad>", "<unk>", "a", "b", "c"]
    return opened_rows(Network().eval(), texts, labels, symbols=symbols, pad_to=5, **rules)


def test_each_kind_of_loss_is_counted_and_shown():
    texts = ["abc", "ABc", "a-b", "bxb", "cyx", "ccccca", "cccccb", "bb", "bb"]
    report = find_discards(*of_network(texts, list("001010101")))
    losses = {loss.kind: loss for loss in report.losses}
    counts = {kind: loss.rows.count for kind, loss in losses.items()}
    assert counts == {"unknown": 2, "truncation": 2, "collision": 2, "case": 1, "deletion": 1}
    assert losses["unknown"].commonest == {"x": 2, "y": 1}
    shown = {
        kind: {x.examples[0].first.text, x.examples[0].second.text} for kind, x in losses.items()
    }
    assert shown["unknown"] == {"bxb", "byb"}
    assert shown["collision"] == {"ccccca", "cccccb"}
    assert (shown["case"], shown["deletion"]) == ({"ABc", "abc"}, {"a-b", "ab"})
    assert view.discards_blocks(report)


def test_unknown_symbols_keep_their_spelling_and_can_be_a_slice():
    texts = random_texts(600, "abcabcabcabcxy", (4, 6))
    oracle, rows, _, rng = of_network(texts, [str(int(graded(text) > 0.5)) for text in texts])
    is_odd = np.array([bool(re.search("[xy]", text)) for text in rows.examples.texts])
    rows = Rows(rows.examples, np.eye(2)[rows.examples.labels ^ is_odd])
    assert [x.kind for x in find_slices(oracle, rows, rng).slices[0].conditions] == ["unknown"]
    flips = find_flips(*of_network([text for text in texts if "x" in text][:30])).examples
    assert flips
    assert all(re.fullmatch("[abcxy]+", flip.after.text) for flip in flips)


@pytest.mark.parametrize("instrument", [find_flips, try_repeats, find_discards])
def test_an_end_of_time_or_an_interruption_gives_a_report(instrument):
    calls = []

    def model(text):
        if calls and next(calls[0]) == 1:
            raise KeyboardInterrupt
        return graded(text)

    oracle, *rest = opened_rows(model, TEXTS, alphabet="abc")
    assert instrument(oracle.with_budget(Budget(1e-9)), *rest).stop_reason == "budget"
    calls.append(iter(range(10**6)))
    assert instrument(oracle, *rest).stop_reason == "interrupted"
