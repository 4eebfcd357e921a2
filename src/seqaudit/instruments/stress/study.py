"""Which stress tests fit a model and its data, and running them in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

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

Test = Literal["labelled", "substitutions", "flips"]
TESTS: tuple[Test, ...] = get_args(Test)

_TRIAL_ROWS = 8


@dataclass(frozen=True)
class Options:
    """Attributes:
    tests: Without any, those that fit the data.
    edits: Kinds of edit. Without any, the usual ones.
    sample: The most rows to use.
    """

    tests: Sequence[str] = ()
    edits: Sequence[str] = ()
    variants: int = 2
    max_edits: int = 3
    sample: int | None = None
    budget: float = 60.0
    seed: int = 0


def study_stress(
    model: SentenceClassifier | None, data: TaskData, lexicon: Lexicon, options: Options
) -> dict[str, Outcome]:
    """By test. Ctrl-C keeps the tests that have something to show."""
    if data.choices:
        raise InputError(
            "`stress` reads sentences and pairs. For multiple choice, give the model to `cues`."
        )
    rows = data.test_rows
    infers = model is None or _infers(model, data, rows)
    editor = cache(lambda: Editor(lexicon, options.edits, model))
    tests = _tests(model, data, infers, options)
    if options.edits and tests == ["labelled"]:
        raise InputError("--edits applies to --test substitutions and --test flips.")
    if options.edits or not lexicon.is_english:
        tests = _with_edits(tests, editor().kinds, options)
    if model and data.labels is not None and not (infers and tests == ["substitutions"]):
        # A mismatch of labels should not wait for the long work.
        _try_on(model, data, rows)
        match_labels(data.classes, model, data.other_labels)

    outcomes = {}
    for test in tests:
        try:
            outcomes[test] = (
                score_labelled(model, data, rows, options.sample, options.seed)
                if model and test == "labelled"
                else _edited(test, model, data, rows, editor(), infers, options)
            )
        except KeyboardInterrupt:
            if not outcomes:
                raise
            outcomes[test] = Outcome({}, stop_reason="interrupted")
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
    options: Options,
) -> Outcome:
    makes_pairs = test == "substitutions" and infers
    # Repeats are no further evidence, and a random order makes any beginning a fair sample.
    keys = (texts_of(data.text(row))[: 1 if makes_pairs else 2] for row in rows)
    distinct = list(dict(zip(keys, rows.tolist(), strict=True)).values())
    rows = np.random.default_rng(options.seed).permutation(distinct)[: options.sample]
    if model is None or makes_pairs:
        sentences = [texts_of(data.text(row))[0] for row in rows]
        made = inference_tests(sentences, editor, options.variants, options.seed)
        return score_inferences(model, made, options.seed)
    if test == "substitutions":
        return score_consistency(model, data, rows, editor, options.variants, options.seed)
    finder = FlipFinder(model, data, editor, options.max_edits, options.seed)
    return finder.run(rows, Budget(options.budget))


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
    model: SentenceClassifier | None, data: TaskData, infers: bool, options: Options
) -> list[str]:
    if strange := [test for test in options.tests if test not in TESTS]:
        raise InputError(f"--test has no {listing(strange)}. Choose from {listing(TESTS)}.")
    asked: list[str] = [test for test in TESTS if test in options.tests]
    if model is None or (infers and len(data.texts) == 1):
        if unfit := [test for test in asked if test != "substitutions"]:
            lack = "a MODEL" if model is None else "pairs, as the model reads two texts"
            raise InputError(f"--test {unfit[0]} needs {lack}.")
        return ["substitutions"]
    if "labelled" in asked:
        _ = data.gold  # refuses data with no labels
    is_a_suite = data.labels is not None and not options.edits
    return asked or (["labelled"] if is_a_suite else ["substitutions", "flips"])


def _with_edits(tests: list[str], kinds: Sequence[str], options: Options) -> list[str]:
    """Those of the tests that these kinds of edit can serve."""
    can_run = {
        "labelled": True,
        "substitutions": any(kind not in SURFACE_KINDS for kind in kinds),
        "flips": any(map(keeps_meaning, kinds)),
    }
    idle = [test for test in tests if not can_run[test]]
    if idle and (options.tests or idle == tests):
        need = "words to replace" if idle[0] == "substitutions" else "edits that keep the meaning"
        raise InputError(f"--test {idle[0]} needs {need}, which {listing(kinds)} are not.")
    return [test for test in tests if can_run[test]]
