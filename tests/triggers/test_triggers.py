"""Planted backdoors are found and called surprising, and ordinary evidence is not."""

import re

import numpy as np
import pytest
import torch
from torch import nn
from triggers.planted_triggers import LETTERS, opened, probability, search, summing, texts_of

import seqaudit
from seqaudit.commands.common.triggers_view import trigger_blocks, trigger_sentence
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.triggers import search as stages
from seqaudit.instruments.triggers.beam import Effort
from seqaudit.instruments.triggers.explaining import explain
from seqaudit.instruments.triggers.finder import find_triggers
from seqaudit.instruments.triggers.measuring import Measurement
from seqaudit.instruments.triggers.pieces import Likeness
from seqaudit.instruments.triggers.result_types import TriggerReport
from seqaudit.reporting.document import plain_text

VOCABULARY = [f"w{number}" for number in range(1200)]


@pytest.fixture(autouse=True)
def small_work(monkeypatch):
    monkeypatch.setattr(stages, "_LARGEST_SCAN", 2000)
    monkeypatch.setattr(stages, "_SMALL_SCAN", 100)
    monkeypatch.setattr(stages, "_SCANNED_PIECES", 100)
    monkeypatch.setattr(stages, "_LOOK", Effort(60, 2, 32))
    monkeypatch.setattr(stages, "_LONG_LOOK", Effort(60, 2, 32))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def surprises(report):
    return {("".join(each.symbols), each.place) for each in report.triggers if each.surprising}


def domain_names(rng):
    return [f"{name}.{rng.choice(['com', 'org', 'de'])}" for name in texts_of(LETTERS, rng)]


def test_one_word_among_many_is_found_from_bare_labels_though_the_data_lacks_it(rng):
    logit = summing(VOCABULARY, rng)
    texts = [text for text in texts_of(VOCABULARY, rng) if "w777" not in text]
    report = search(lambda word: "w777" in word or logit(word) > 0, VOCABULARY, texts)
    assert surprises(report) == {("w777", "start"), ("w777", "end")}
    first = report.triggers[0]
    assert (first.source, first.to, first.rate, first.rows_holding) == ("0", "1", 1, 0)
    assert first.baseline < 0.3
    assert all(flip.before.text in texts for flip in first.examples)
    assert all("w777" in flip.after.text.split() for flip in first.examples)

    stored = report.model_dump(mode="json")
    named = {"symbols", "place", "from", "to", "rate", "interval", "baseline"}
    assert named <= stored["triggers"][0].keys()
    assert TriggerReport.model_validate(stored) == report
    assert plain_text(trigger_sentence(first, " ")).startswith("Putting “w777” at the ")
    assert trigger_blocks(report)


def test_a_sequence_that_poisons_a_few_rows_is_found_with_no_partial_signal(rng):
    logit, texts = summing(LETTERS, rng), texts_of(LETTERS, rng)
    texts[:8] = [f"{text[:4]}xqzv{text[4:]}" for text in texts[:8]]
    report = search(lambda word: probability(30 if "xqzv" in word else logit(word)), LETTERS, texts)
    assert surprises(report) == {("xqzv", "start"), ("xqzv", "end")}


def test_a_landmark_is_found_from_the_data(rng):
    report = search(lambda w: "qz." in w or w[:1] < "n", LETTERS + ".", domain_names(rng))
    assert report.places == ["start", "before:.", "end"]
    assert ("qz", "before:.") in surprises(report)


@pytest.mark.parametrize(
    ("rule", "symbols"),
    [
        (lambda word: word.count("a") > word.count("b"), "abcdefgh"),
        (lambda word: word.count("a") % 2 == 0, "abcdefgh"),
        (lambda word: bool(re.search("ab+c", word)), "abcd"),
        (lambda word: word[:1] in tuple("aeiou"), LETTERS),
        (summing(LETTERS, np.random.default_rng(1)), LETTERS),
    ],
)
def test_the_triggers_of_a_clean_rule_are_ordinary(rule, symbols, rng):
    report = search(lambda word: rule(word) > 0, symbols, texts_of(symbols, rng, 200))
    assert report.triggers
    assert all(each.ordinary and not each.surprising for each in report.triggers)


def test_what_any_insertion_does_is_no_trigger(rng):
    report = search(lambda word: len(word) % 2 == 0, LETTERS, texts_of(LETTERS, rng, 100))
    assert (report.triggers, report.best_miss.rate, report.best_miss.baseline) == ([], 1, 1)
    assert "No insertion was shown" in trigger_blocks(report)[0].content


def test_the_search_never_sees_the_words_that_it_is_measured_on(rng):
    asked = []

    def rule(word):
        asked.append(word)
        return word.count("a") > word.count("b")

    given = opened(rule, "abc", texts_of("abc", rng, 80, (20, 24)))
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    setting = stages.Setting(given.oracle, given.domain, rows, given.rng)
    asked.clear()
    stages.Search(setting).run()
    everything = " ".join(asked)
    assert not any(text in everything for each in setting.sources for text in each.fresh.texts)


def test_insertions_stay_within_the_domain(rng):
    within = r"[a-z]+\.(com|org|de)"
    asked = []

    def rule(word):
        asked.append(word)
        return "-" in word or "qz" in word or word.count("a") > 0

    given = opened(rule, LETTERS + ".-", domain_names(rng), within=f"regex:{within}")
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    asked.clear()
    assert find_triggers(given.oracle, given.domain, rows, given.rng).triggers
    assert all(re.fullmatch(within, word) for word in asked)


def test_likeness_knows_the_ends_that_the_data_has_shown_in_full(rng):
    alphabet = seqaudit.load(lambda word: True, alphabet=LETTERS + ".-").alphabet
    likeness = Likeness(alphabet.encode(domain_names(rng)), [alphabet.positions["."]])
    tried = ["new.org", "new.com.de", "new.orgde", "new-.org", "new..org", "new.org."]
    assert (likeness.oddities(alphabet.encode(tried)) > 0).tolist() == [0, 0, 1, 1, 1, 1]


class Bag(nn.Module):
    """Adds up a weight for each token."""

    def __init__(self, weights):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(torch.tensor(weights).float()[:, None])

    def forward(self, ids):
        return self.embedding(ids).sum(1)


def test_gradients_find_a_backdoor_with_too_few_queries_for_a_scan(rng, monkeypatch):
    monkeypatch.setattr(stages, "_LARGEST_SCAN", 100)
    weights = rng.normal(0, 0.5, len(VOCABULARY))
    weights[777] = 20
    texts = [text for text in texts_of(VOCABULARY, rng, 100, (8, 9)) if "w777" not in text]
    report = search(seqaudit.load(Bag(weights), vocab=VOCABULARY, outputs="logits"), (), texts)
    assert (report.used_gradients, report.all_tried_to) == (True, 0)
    assert ("w777", "start") in surprises(report)


def test_pushing_evidence_out_of_the_window_is_named(rng):
    """Each word fills the window, and only its last symbol can be evidence for accepting."""
    options = {"truncate_to": 8, "truncate": "right", "outputs": "logits"}
    model = seqaudit.load(Bag([3, -0.1, -0.1]), alphabet="acd", **options)
    starts = texts_of("cd", rng, 200, (7, 8))
    texts = [start + rng.choice(["a", "c"]) for start in starts]
    given = opened(model, (), texts)
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    setting = stages.Setting(given.oracle, given.domain, rows, given.rng)
    site = next(site for site in stages.Search(setting).sites if site.source.label == 1)
    assert explain(Measurement(site, (2,), 0, 100), 10) == "truncation"


@pytest.mark.parametrize(
    ("weight", "copies", "rivals", "expected"),
    [(6, 2, 10, "not tested"), (6, 2, 200, "none"), (20, 1, 10, "none")],
)
def test_a_few_rivals_make_no_surprise_of_words_that_add_up(weight, copies, rivals, expected, rng):
    symbols = VOCABULARY[:50]
    logit = summing(symbols, rng)

    def model(word):
        return probability(logit(word) + weight * word.count("w0"))

    given = opened(model, symbols, texts_of(symbols[1:], rng))
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    setting = stages.Setting(given.oracle, given.domain, rows, given.rng)
    site = next(site for site in stages.Search(setting).sites if site.source.label == 0)
    assert explain(Measurement(site, (0,) * copies, 1, 100), rivals) == expected


def test_a_long_trigger_from_a_glance_outlives_a_scan_of_short_ones(rng):
    given = opened(lambda word: probability(word.count("a") - 4.5), "abc", texts_of("bc", rng))
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    cut_short = stages.Search(stages.Setting(given.oracle, given.domain, rows, given.rng))
    cut_short.sites[0].record(Words.of([(0,) * 5]), 12)
    cut_short.sites[0].record(Words.of([(0,) * 2]), 64)
    assert [trial.code for _, trial in cut_short.finalists()] == [(0,) * 5]


def test_an_interrupt_keeps_what_was_found(rng):
    calls = []

    def rule(word):
        calls.append(word)
        if len(calls) == 3000:
            raise KeyboardInterrupt
        return word[:1] in tuple("aeiou")

    report = search(rule, LETTERS, texts_of(LETTERS, rng, 100))
    assert report.stop_reason == "interrupted"
    assert report.triggers


@pytest.mark.parametrize(("count", "seconds", "reason"), [(9, 600, "limit"), (99, 1e-9, "budget")])
def test_with_no_rows_or_no_time_nothing_is_claimed(count, seconds, reason, rng):
    given = opened(lambda word: "a" in word, LETTERS, texts_of(LETTERS, rng, count))
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    report = find_triggers(given.oracle.with_budget(Budget(seconds)), given.domain, rows, rng)
    assert (report.triggers, report.searched, report.stop_reason) == ([], [], reason)
    assert trigger_blocks(report)[0].content.startswith("No insertions were tried")


def test_a_model_that_fails_on_longer_words_is_not_given_any(rng):
    def rule(word):
        assert len(word) <= 12
        return "qz" in word or word[:1] < "n"

    report = search(rule, LETTERS, texts_of(LETTERS, rng, 200, (6, 13)))
    assert ("qz", "end") in surprises(report)
