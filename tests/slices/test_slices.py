import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from planted_rows import opened_rows, random_texts
from scipy import stats

from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.commands.common.slices_view import slices_blocks, slices_sentence
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.instruments.robustness.result_types import Truncation
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.slices import search
from seqaudit.instruments.slices.result_types import Condition
from seqaudit.instruments.slices.search import find_slices
from seqaudit.instruments.slices.statistics import exact_p_value
from seqaudit.instruments.slices.table import Table
from seqaudit.instruments.slices.wording import regex_of

LETTERS = "abcdefgh"
TEXTS = random_texts(3000, LETTERS, (5, 25))


def truth(text):
    return "xyz"[zlib.crc32(text.encode()) % 3]


def planted(is_bad, texts=TEXTS, **options):
    """A model that errs wherever `is_bad` holds, and on one other text in 30."""

    def model(text):
        errs = is_bad(text) or zlib.crc32(text[::-1].encode()) % 30 == 0
        return {"x": "y", "y": "z", "z": "x"}[truth(text)] if errs else truth(text)

    labels = list(map(truth, texts))
    oracle, rows, _, rng = opened_rows(model, texts, labels, alphabet=LETTERS, **options)
    return oracle, rows, rng


@pytest.mark.parametrize(
    ("is_bad", "description"),
    [
        (lambda text: "abc" in text, "rows that contain “abc”"),
        (lambda text: text.endswith("gh"), "rows that end with “gh”"),
        (lambda text: 12 <= len(text) <= 13, "rows that have 12 to 13 symbols"),
        (
            lambda text: text[:1] == "a" and truth(text) == "y",
            "rows labelled y that begin with “a”",
        ),
        (
            lambda text: text[:1] == "a" and len(text) > 17,
            "rows that begin with “a” and have 18 or more symbols",
        ),
    ],
)
def test_a_planted_slice_is_recovered(is_bad, description):
    report = find_slices(*planted(is_bad))
    (found,) = report.slices
    assert found.description == description
    members = [x for x in TEXTS if re.fullmatch(found.regex, x) and found.label in (None, truth(x))]
    assert members == list(filter(is_bad, TEXTS))
    assert found.rows == len(members)
    assert found.inside.share == 1
    assert found.outside.share < 0.08
    assert len(found.examples) == 3
    assert all(x.text in members and x.expected == truth(x.text) != x.label for x in found.examples)
    assert description in slices_sentence(report)
    assert slices_blocks(report)


def test_two_slices_are_found_once_each():
    report = find_slices(*planted(lambda text: "abc" in text or text.endswith("h")))
    assert [found.regex for found in report.slices] == [".*h", ".*abc.*"]


def test_truncation_is_named_rather_than_the_length():
    truncation = Truncation(keeps="first", length=20, source="queries")
    report = find_slices(*planted(lambda text: len(text) > 20), truncation)
    assert report.slices[0].description == "rows that are truncated (over 20 symbols)"


def test_a_harder_class_and_repeated_rows_make_no_slice():
    texts = TEXTS[:800] + TEXTS[:40] * 10
    labels = ["x" if "ab" in text or len(text) > 21 else "y" for text in texts]
    oracle, rows, _, _ = opened_rows(
        lambda text: "xy"[len(text) % 2], texts, labels, alphabet=LETTERS
    )
    gold = rows.examples.labels
    kinds = np.unique(rows.examples.words.hashes(), return_inverse=True)[1]
    findings = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        wrong = rng.random(len(rows))[kinds] < np.where(gold == gold.min(), 0.4, 0.04)
        noisy = Rows(rows.examples, np.eye(2)[np.where(wrong, 1 - gold, gold)])
        findings += bool(find_slices(oracle, noisy, rng).slices)
    assert findings <= 1


def test_labels_that_are_wrong_at_random_make_no_slice():
    def model(text):
        return "xy"[text.count("a") > text.count("b")]

    oracle, rows, _, _ = opened_rows(model, TEXTS, list(map(model, TEXTS)), alphabet=LETTERS)
    findings = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        labels = rows.answers ^ (rng.random(len(rows)) < 0.1)
        noisy = Rows(replace(rows.examples, labels=labels), rows.logits)
        findings += bool(find_slices(oracle, noisy, rng).slices)
    assert findings <= 1


def test_it_says_why_it_does_not_apply():
    oracle, rows, rng = planted(lambda text: False, TEXTS[:30])
    assert "too few" in find_slices(oracle, rows, rng).skipped
    unlabelled = Rows(replace(rows.examples, labels=np.full(30, -1)), rows.logits)
    assert "no row has a label" in slices_sentence(find_slices(oracle, unlabelled, rng))


def test_what_was_chosen_before_an_interruption_is_still_tested(monkeypatch):
    oracle, rows, rng = planted(lambda text: "abc" in text)
    assert find_slices(oracle.with_budget(Budget(1e-9)), rows, rng).stop_reason == "budget"
    proposals = search.proposals

    def interrupted(*arguments):
        yield next(proposals(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(search, "proposals", interrupted)
    report = find_slices(oracle, rows, rng)
    assert (report.stop_reason, len(report.slices)) == ("interrupted", 1)


def test_the_exact_test_agrees_with_fisher_and_with_shuffling_within_labels():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    inside, wrong = rng.random((2, 90)) < 0.2 + 0.2 * labels
    cells = [[(a & b).sum() for b in (wrong, ~wrong)] for a in (inside, ~inside)]
    fisher = stats.fisher_exact(cells, alternative="greater").pvalue
    assert exact_p_value(inside, wrong, 0 * labels) == pytest.approx(fisher)
    shuffled = sum(
        rng.permuted(np.tile(wrong[own], (20_000, 1)), axis=1)[:, inside[own]].sum(1)
        for own in (labels == label for label in range(3))
    )
    as_many = (shuffled >= wrong[inside].sum()).mean()
    assert exact_p_value(inside, wrong, labels) == pytest.approx(as_many, abs=0.015)


@pytest.mark.parametrize("symbols", [("a", ".", "7"), ("a", "a.", "B7")])
def test_each_regex_is_a_spec_for_the_rows_that_meet_its_condition(symbols):
    alphabet, words = Alphabet(symbols), all_words(3, 4)
    table = Table(alphabet, words, *np.zeros((3, len(words)), bool))
    conditions = [Condition(kind="digit"), Condition(kind="capital")]
    for kind in ("contains", "begins", "ends", "equals"):
        conditions += [Condition(kind=kind, symbols=symbols[:size]) for size in (1, 2)]
    for shortest, longest in ((0, 0), (0, 2), (1, 1), (2, 3), (3, None)):
        conditions.append(Condition(kind="length", shortest=shortest, longest=longest))
    for condition in conditions:
        machine = automaton_from_regex(regex_of([condition], alphabet.separator), alphabet)
        assert (machine.output(machine.run(words)) == table.meeting(condition)).all(), condition
