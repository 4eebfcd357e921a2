"""Scorecards: their arithmetic against `re`, their files, and planted ones recovered."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from planted_rows import random_texts

import seqaudit
from seqaudit.automata.formats.scorecard import from_dict, read_scorecard, to_json
from seqaudit.automata.scorecard import Pattern, Tape
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import progress_to
from seqaudit.core.errors import InputError

STORED = Path(__file__).parents[1] / "stored" / "added" / "scorecard" / "scorecard.json"
LETTERS = "abcdefgh"


def overlapping(regex, text):
    return len(re.findall(f"(?={regex})", text))


def logit(text):
    lines = {"[ae][bc]": 1.5, "hgf": -3.0, "^d": 2.0}
    return -1.0 + sum(weight * overlapping(regex, text) for regex, weight in lines.items())


def planted(text):
    return 1 / (1 + math.exp(-logit(text)))


def scorecard(model, **options):
    return seqaudit.extract(model, **{"method": "scorecard", "budget": 300, **options})


def lines_of(result):
    return {f"{line.pattern} {line.conditions}".strip() for line in result.scorecard.details}


@pytest.fixture(scope="module")
def recovered():
    return scorecard(planted, alphabet=LETTERS, explain="dabhgfec")


@pytest.mark.parametrize(
    ("pattern", "regex"),
    [
        (Pattern((frozenset({0, 1}), None, frozenset({2}))), "[ab].c"),
        (Pattern((frozenset({0}), frozenset({0})), start=1), "^aa"),
        (Pattern((frozenset({1}), frozenset({2})), end=3), "bc.{0,2}$"),
        (Pattern((frozenset({1}),), most=1), "^.*b"),
        (Pattern(longer_than=4), "^.{5}"),
    ],
)
def test_a_pattern_counts_as_a_regex_does(pattern, regex):
    texts = random_texts(300, "abc", (0, 9))
    counts = pattern.counts(Tape(Alphabet.of("abc").encode(texts)))
    assert counts.tolist() == [overlapping(regex, text) for text in texts]


def test_a_planted_scorecard_is_recovered(recovered):
    assert lines_of(recovered) == {"[ae][bc]", "hgf", "d at the start"}
    card, texts = recovered.scorecard.rule, random_texts(200, LETTERS, (0, 30), seed=1)
    scores = card.scores(card.encode(texts))
    np.testing.assert_allclose(scores[:, 1] - scores[:, 0], list(map(logit, texts)), atol=0.3)
    assert recovered.fits and recovered.stop_reason == "settled"


def test_a_word_is_scored_line_by_line(recovered):
    (worked,) = recovered.scorecard.explanations
    assert worked.model_score == pytest.approx(logit("dabhgfec"), abs=1e-3)
    assert worked.bias + sum(term.points for term in worked.terms) == pytest.approx(worked.total)
    assert [("a", "b"), ("e", "c")] in [list(term.matched) for term in worked.terms]
    assert recovered.scorecard.explain("dabhgfec").terms == worked.terms


def test_a_saved_result_opens_again(recovered, tmp_path):
    folder = recovered.save(tmp_path)
    assert seqaudit.report(folder).opened()[0] == recovered
    assert to_json(read_scorecard(folder / "scorecard.json")) == to_json(recovered.scorecard.rule)


def test_a_rare_line_is_kept_when_there_is_just_room_for_it():
    assert lines_of(scorecard(planted, alphabet=LETTERS, max_lines=3)) == {
        "[ae][bc]",
        "hgf",
        "d at the start",
    }


def test_the_default_method_adds_one_when_no_automaton_fits(tmp_path):
    result = scorecard(planted, alphabet=LETTERS, method="rule", max_states=2, max_lines=3)
    assert not result.fits and result.scorecard.fidelity.fits
    assert result.conclusion.startswith("A scorecard of 3 lines")
    assert {"rule.json", "scorecard.json"} <= {x.name for x in result.save(tmp_path).iterdir()}


def test_keywords_of_three_classes_are_found_from_bare_labels():
    vocabulary = [f"w{number}" for number in range(120)]

    def intent(word):
        symbols = set(word.split() if isinstance(word, str) else word)
        return "pay" if symbols & {"w1", "w2"} else "stop" if "w7" in symbols else "other"

    result = scorecard(intent, alphabet=vocabulary, max_length=12, max_lines=2)
    assert result.fidelity.balanced == 1
    card = result.scorecard.rule
    assert set(card.alphabet.decode(tuple(card.listed))) == {"w1", "w2", "w7"}


def test_a_model_that_cuts_words_short_gives_a_card_that_does():
    def model(text):
        return 1 / (1 + math.exp(0.3 * text[-9:].count("b") - 0.71 * text[-9:].count("a")))

    card = scorecard(model, alphabet="abc", max_lines=2).scorecard.rule
    assert (card.window.size, card.window.from_end) == (9, True)


def test_exceptions_are_the_models_own_answers():
    result = scorecard(planted, alphabet=LETTERS, max_lines=1)
    margins = [each.margin for each in result.exceptions]
    assert len(margins) == 10 and margins == sorted(margins, reverse=True)
    for each in result.exceptions:
        assert each.margin == pytest.approx(abs(logit(each.text)), abs=1e-2)
        assert result.scorecard.rule(each.word) != (logit(each.text) > 0)


def test_an_interrupt_keeps_the_lines_so_far():
    def interrupt(text):
        if text == "scorecard: line 2":
            raise KeyboardInterrupt

    with progress_to(interrupt):
        result = scorecard(planted, alphabet=LETTERS)
    assert (result.exit_status, result.scorecard.lines) == (130, 1)


def test_no_time_gives_an_empty_card_that_says_so():
    assert "no time" in scorecard(planted, alphabet=LETTERS, budget=1e-6).conclusion


@pytest.mark.parametrize(
    "options", [{"max_states": 3}, {"max_lines": 0}, {"method": "exact", "explain": "a"}]
)
def test_an_option_that_cannot_apply_is_refused(options):
    with pytest.raises(InputError, match=r"max.(lines|states)"):
        scorecard(planted, alphabet=LETTERS, **options)


def test_a_stored_scorecard_gives_the_scores_that_it_gave():
    card = read_scorecard(STORED)
    assert card.scores(card.encode(["abab", "c", "?"]))[:, 1].tolist() == [2.5, -3.0, -1.0]


@pytest.mark.parametrize(
    "line",
    [
        {"weights": [0, 1], "pattern": [["a"]], "strat": 1},
        {"weights": [0, 1], "pattern": [["z"]]},
        {"weights": [0, 1], "pattern": ["ab"]},
        {"weights": [0, 1], "pattern": [["a"]], "longer_than": 2},
        {"weights": [1], "pattern": [["a"]]},
        {"weights": [0, math.nan], "longer_than": 2},
    ],
)
def test_a_faulty_line_is_named(line):
    with pytest.raises(InputError, match=r"[Ll]ine 1 of"):
        from_dict(json.loads(STORED.read_text()) | {"lines": [line]})
