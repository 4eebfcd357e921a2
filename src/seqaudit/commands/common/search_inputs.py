"""The inputs that `extract` and `check` share, opened and checked."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqaudit.commands.common.dict_result import Fields, provenance
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.spec import name_of, open_domain
from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Words
from seqaudit.data.examples import ExampleSource, Written, read_examples
from seqaudit.instruments.extraction.examples import single_answer
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.doubts import UnknownCount, one_answer
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.tagger import Tagger


@dataclass(frozen=True)
class Audit:
    """A model, the inputs on which it is judged, and the examples that lie among them.

    Attributes:
        example_labels: The text of each example's label, empty where it has none. For a tagger,
            that of each symbol.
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

    def position_fields(self, **more: object) -> Fields:
        """What a result says of a model that answers at each position."""
        if not isinstance(model := self.oracle.model, Tagger):
            return {}
        about = {name: getattr(model, name) for name in ("looks_ahead", "predicts_next", "longest")}
        return {"positions": about | more}


def open_audit(
    source: object,
    model_options: Mapping[str, Any],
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
    if isinstance(model, Tagger) and max_length == 0:
        raise InputError("--max-length 0 leaves no position for a tagger to answer at.")
    longest = model.longest if isinstance(model, Tagger) else None
    budget = Budget(seconds)
    oracle = Oracle(model, budget, threshold, device)
    domain = open_domain(model, max_length, within, budget).up_to(longest)
    oracle.stepper.max_length = domain.max_length
    with budget.until(0, float("inf")):
        inside = domain.contains(words)
    if len(words) and not inside.any():
        own = f", and the {longest} symbols that the model answers" if longest else ""
        raise InputError(f"None of the examples is within --max-length and --within{own}.")
    # Another oracle is asked, so that this counts in no search's work.
    answers = single_answer(Oracle(model, budget, threshold, device), words[inside])
    oracle.model = _doubted(model, one_answer(answers))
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
        tuple(labels[inside.repeat(words.lengths) if isinstance(model, Tagger) else inside]),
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
    labels = [example.label for example in examples]
    if isinstance(model, Tagger):
        pairs = zip(examples, words, strict=True)
        labels = [tag for each, word in pairs for tag in _tags(model, each, word)]
    return _doubted(model, unknown.doubts()), words, labels


def _tags(model: Tagger, example: Written, word: Code) -> Sequence[str]:
    """One for each symbol. The right answer of a next-event model is the symbol that follows."""
    if not example.tags:
        follows = model.alphabet.decode(word[1:]) if model.predicts_next else ()
        return [*follows, *[""] * (len(word) - len(follows))]
    if len(example.tags) != len(word):
        raise InputError(
            f"{example.place} has {len(example.tags)} tags, but the model reads {len(word)} "
            "symbols there. Give one tag for each, or see --split."
        )
    return example.tags


def _doubted(model: Classifier, doubts: list[str]) -> Classifier:
    """A copy, since the caller may use its model again."""
    if doubts:
        model = copy.copy(model)
        model.description = model.description.doubting(*doubts)
    return model


def at_least_one(name: str, value: int) -> None:
    if value < 1:
        raise InputError(f"{name} must be 1 or more, not {value}.")
