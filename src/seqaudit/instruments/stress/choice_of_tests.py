"""Which stress tests fit a model and its data, and running them in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Ints
from seqaudit.data.lexicon import Lexicon
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import ask
from seqaudit.instruments.stress.cases import Outcome, texts_of
from seqaudit.instruments.stress.editor import Editor, keeps_meaning
from seqaudit.instruments.stress.flips import FlipFinder
from seqaudit.instruments.stress.generated import (
    inference_tests,
    score_consistency,
    score_inferences,
)
from seqaudit.instruments.stress.labelled import score_labelled
from seqaudit.instruments.stress.surface import SURFACE_KINDS
from seqaudit.models.capabilities.labels import are_inferences, match_labels
from seqaudit.models.capabilities.sentences import SentenceClassifier

TESTS = ("labelled", "substitutions", "flips")

_TRIAL_ROWS = 8


@dataclass(frozen=True)
class Settings:
    """The options of `stress`. Without `tests` or `edits`, those that fit the data are taken."""

    tests: Sequence[str]
    edits: Sequence[str]
    variants: int
    max_edits: int
    sample: int | None
    budget: float
    seed: int


def run_tests(
    model: SentenceClassifier | None, data: TaskData, lexicon: Lexicon, settings: Settings
) -> dict[str, Outcome[Any]]:
    """By test. Ctrl-C keeps the tests that have something to show."""
    if data.choices:
        raise InputError(
            "`stress` reads sentences and pairs. For multiple choice, give the model to `cues`."
        )
    rows = data.test_rows
    infers = model is None or _infers(model, data, rows)
    editor = cache(lambda: Editor(lexicon, settings.edits, model))
    tests = _tests(model, data, infers, settings)
    if settings.edits and tests == ["labelled"]:
        raise InputError("--edits applies to --test substitutions and --test flips.")
    if settings.edits or not lexicon.is_english:
        tests = _with_edits(tests, editor().kinds, settings)
    if model and data.labels is not None and not (infers and tests == ["substitutions"]):
        # Labels that do not match the model's are refused before the long work begins.
        _try_on(model, data, rows)
        match_labels(data.classes, model, data.other_labels)

    outcomes: dict[str, Outcome[Any]] = {}
    for test in tests:
        try:
            outcomes[test] = (
                score_labelled(model, data, rows, settings.sample, settings.seed)
                if model and test == "labelled"
                else _edited(test, model, data, rows, editor(), infers, settings)
            )
        except KeyboardInterrupt:
            if not outcomes:
                raise
            outcomes[test] = Outcome(None, stop_reason="interrupted")
        if outcomes[test].stop_reason == "interrupted":
            break
    return outcomes


def _edited(
    test: str,
    model: SentenceClassifier | None,
    data: TaskData,
    rows: Ints,
    editor: Editor,
    infers: bool,
    settings: Settings,
) -> Outcome[Any]:
    makes_pairs = test == "substitutions" and infers
    # Repeats are no further evidence, and a random order makes any beginning a fair sample.
    keys = (texts_of(data.text(row))[: 1 if makes_pairs else 2] for row in rows)
    distinct = list(dict(zip(keys, rows.tolist(), strict=True)).values())
    rows = np.random.default_rng(settings.seed).permutation(distinct)[: settings.sample]
    if model is None or makes_pairs:
        sentences = [texts_of(data.text(row))[0] for row in rows]
        made = inference_tests(sentences, editor, settings.variants, settings.seed)
        return score_inferences(model, made, settings.seed)
    if test == "substitutions":
        return score_consistency(model, data, rows, editor, settings.variants, settings.seed)
    finder = FlipFinder(model, data, editor, settings.max_edits, settings.seed)
    return finder.run(rows, Budget(settings.budget))


def _try_on(model: SentenceClassifier, data: TaskData, rows: Ints) -> None:
    """A function shows its labels only by answering."""
    if model.has_all_labels:
        return
    if ask(model, [data.text(row) for row in rows[:_TRIAL_ROWS]]).interrupted:
        raise KeyboardInterrupt


def _infers(model: SentenceClassifier, data: TaskData, rows: Ints) -> bool:
    """Whether it judges what a premise says of a hypothesis."""
    if len(data.texts) == 1:
        return model.needs_pairs or are_inferences(model.labels)
    _try_on(model, data, rows)
    return are_inferences(model.labels) or are_inferences(data.classes)


def _tests(
    model: SentenceClassifier | None, data: TaskData, infers: bool, settings: Settings
) -> list[str]:
    if strange := [test for test in settings.tests if test not in TESTS]:
        raise InputError(f"--test has no {listing(strange)}. Choose from {listing(TESTS)}.")
    asked: list[str] = [test for test in TESTS if test in settings.tests]
    if model is None or (infers and len(data.texts) == 1):
        if unfit := [test for test in asked if test != "substitutions"]:
            lack = "a MODEL" if model is None else "pairs, as the model reads two texts"
            raise InputError(f"--test {unfit[0]} needs {lack}.")
        return ["substitutions"]
    if "labelled" in asked:
        _ = data.gold  # This refuses data without labels.
    is_a_suite = data.labels is not None and not settings.edits
    return asked or (["labelled"] if is_a_suite else ["substitutions", "flips"])


def _with_edits(tests: list[str], kinds: Sequence[str], settings: Settings) -> list[str]:
    """Those of the tests that these kinds of edit can serve."""
    can_run = {
        "labelled": True,
        "substitutions": any(kind not in SURFACE_KINDS for kind in kinds),
        "flips": any(map(keeps_meaning, kinds)),
    }
    idle = [test for test in tests if not can_run[test]]
    if idle and (settings.tests or idle == tests):
        need = "words to replace" if idle[0] == "substitutions" else "edits that keep the meaning"
        raise InputError(f"--test {idle[0]} needs {need}, which {listing(kinds)} are not.")
    return [test for test in tests if can_run[test]]
