import re
from functools import partial
from importlib import import_module

import numpy as np
import pytest

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget, progress_to
from seqaudit.experiments import experiment_named, experiment_names
from seqaudit.experiments.parentheses import exact_depth
from seqaudit.experiments.support import steps

BRACKETS = Alphabet.of("()x")


@pytest.fixture
def hurried(monkeypatch):
    """Experiments as they are, but with no time to train and only moments to search."""
    oracle = steps.Subject._oracle
    monkeypatch.setattr(steps, "fit", partial(steps.fit, budget=Budget(1e-9)))
    monkeypatch.setattr(steps.Subject, "_oracle", lambda self, seconds: oracle(self, 0.05))


@pytest.mark.parametrize("name", experiment_names())
def test_every_experiment_names_its_source_and_has_a_view(name):
    assert experiment_named(name).SOURCE and experiment_named(name).__doc__
    assert callable(
        import_module(f"seqaudit.commands.reproduce.views.{name.replace('-', '_')}").sections
    )


@pytest.mark.parametrize("name", ["random-dfas", "lists-or-dicts", "parentheses", "email"])
def test_an_untrained_network_is_not_reported_as_a_success(name, hurried, cli):
    run = cli("reproduce", name)
    assert run.status == 0 and "Published" in run.out
    assert not re.search(
        r"100(\.00)?%|target \(|[1-8] of 8 of|depth [1-9]", run.result["conclusion"]
    )


def test_tomita_recovers_its_first_language_and_keeps_it_when_interrupted(tmp_path, open_report):
    searched = False

    def stop_in_the_second_training(text):
        nonlocal searched
        searched |= text.startswith("searching, round")
        if searched and text.startswith("Training"):
            raise KeyboardInterrupt

    with progress_to(stop_in_the_second_training):
        result = seqaudit.reproduce("tomita")
    (trial,) = result.to_dict()["details"]["trials"]
    assert trial["weiss"]["is_target"] and trial["rule"]["is_target"]
    assert result.exit_status == 130
    assert "Tomita 1" in open_report(result.save(tmp_path)).inner_text("body")


def test_given_data_replaces_the_download_and_is_said_to_differ(hurried, cli, tmp_path):
    rng, letters = np.random.default_rng(0), list("abcdefghijklmnopqrstuvwxyz")
    rows = [
        f"{kind},x,{''.join(rng.choice(letters, n))}.com"
        for kind, n in [("dga", 14), ("legit", 5)] * 50
    ]
    (tmp_path / "own.csv").write_text("\n".join(rows))
    run = cli("reproduce", "domain-names", "--data", tmp_path / "own.csv")
    assert run.result["details"]["network"]["accuracy"]["train"]["words"] == 80
    assert "is not the published" in run.result["differences"][0]


def test_wrong_names_and_needless_data_are_refused(cli):
    assert "lists-or-dicts" in cli("reproduce", "nothing").err
    assert "takes no --data" in cli("reproduce", "tomita", "--data", "x.csv").err


@pytest.mark.parametrize("depth", [0, 1, 5])
def test_the_depth_of_a_ladder_is_found_exactly(depth):
    sink = depth + 1
    rows = [[level + 1, level - 1 if level else sink, level] for level in range(sink)]
    ladder = Automaton(BRACKETS, np.array([*rows, [sink] * 3]), (np.arange(sink + 1) == 0) * 1)
    assert exact_depth(ladder) == depth


def test_an_automaton_that_miscounts_letters_has_no_exact_depth():
    assert exact_depth(automaton_from_regex(r"(\(\))*x{0,40}", BRACKETS)) is None
