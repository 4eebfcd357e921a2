"""The inputs that `extract` and `check` share, opened and checked."""

import copy
from dataclasses import dataclass

import numpy as np

from seqaudit.api.load import ModelOptions, open_any
from seqaudit.api.result import Fields, provenance
from seqaudit.api.spec import name_of, open_domain
from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.corpora.examples import ExampleSource, read_examples
from seqaudit.extraction.oracle import Oracle
from seqaudit.extraction.reference import Domain
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.doubts import UnknownCount
from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class Audit:
    """A model, the inputs on which it is judged, and the examples that lie among them.

    Attributes:
        example_labels: The text of each example's label, empty where it has none.
        examples_outside: How many examples were left out for lying outside the domain.
    """

    oracle: Oracle
    domain: Domain
    examples: Words
    example_labels: tuple[str, ...]
    examples_outside: int
    rng: np.random.Generator
    options: Fields
    files: Fields

    def provenance(self, options: Fields, files: Fields | None = None) -> Fields:
        seconds, files = self.oracle.budget.elapsed, {**(files or {}), **self.files}
        return provenance(self.oracle.model, seconds, {**options, **self.options}, files)


def open_audit(
    source: object,
    model_options: ModelOptions,
    *,
    examples: ExampleSource | None,
    threshold: float | None,
    max_length: int | None,
    within: object | None,
    seconds: float,
    seed: int,
    device: str,
) -> Audit:
    """The budget's clock starts once the model and the examples are read."""
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    opened = source if isinstance(source, Model) else open_any(source, model_options)
    if examples is None:
        model, words, labels = opened.classifier(), Words.of([]), np.array([], object)
    else:
        model, words, texts = with_examples(opened, examples)
        labels = np.array(texts, object)
    budget = Budget(seconds)
    oracle = Oracle(model, budget, threshold, device)
    oracle.stepper.max_length = max_length
    domain = open_domain(model, max_length, within, budget)
    with budget.until(0, float("inf")):
        inside = domain.contains(words)
    if len(words) and not inside.any():
        raise InputError("None of the examples is within --max-length and --within.")
    options = {
        "threshold": None if oracle.threshold == 0.5 else oracle.threshold,
        "max_length": max_length,
        "within": name_of(within),
        "budget": seconds,
        "seed": seed,
        "device": device,
    }
    return Audit(
        oracle,
        domain,
        words[inside],
        tuple(labels[inside]),
        int((~inside).sum()),
        np.random.default_rng(seed),
        options,
        {
            "examples": examples,
            **{name: model_options.get(name) for name in ("vocab", "card", "logits")},
            "within": within,
        },
    )


def with_examples(opened: Model, source: ExampleSource) -> tuple[Classifier, Words, list[str]]:
    """The classifier with an alphabet that holds the examples, their words, and their labels."""
    examples = read_examples(source, None if opened.lacks_symbols else opened.classifier().alphabet)
    model = opened.classifier([each.text for each in examples])
    typed = [example.symbols(model.split) for example in examples]
    unknown = UnknownCount(model)
    unknown.add(typed)
    try:
        model, words = model.covering(typed)
    except UnknownSymbol as error:
        raise InputError(f"{examples[error.index].place}: {error}") from None
    if doubts := unknown.doubts():
        model = copy.copy(model)
        model.description = model.description.doubting(*doubts)
    return model, words, [example.label for example in examples]


def at_least_one(name: str, value: int) -> None:
    if value < 1:
        raise InputError(f"{name} must be 1 or more, not {value}.")
