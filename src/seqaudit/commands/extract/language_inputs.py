"""The words that a rule for a language model is learned from and measured on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.automata.reading import Reading
from seqaudit.automata.weighted import WeightedPredictor
from seqaudit.commands.base.provenance import ClassifierFacts, Run
from seqaudit.commands.extract.options import Options
from seqaudit.commands.extract.result import (
    Baselines,
    SampleSize,
)
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.core.words import Words
from seqaudit.data.examples import ExampleSource, open_examples
from seqaudit.instruments.extraction.measurements import Scores
from seqaudit.instruments.extraction.probabilistic.learner import (
    last_symbol,
    memoryless,
)
from seqaudit.instruments.extraction.probabilistic.sample import Sample, affordable_prefixes, draw
from seqaudit.instruments.extraction.probabilistic.scores import score
from seqaudit.models.recurrent.language import LanguageModel
from seqaudit.models.recurrent.language_acceptor import LanguageAcceptor

MAX_SYMBOLS = 2000
MAX_STATES = 2000
MAX_LENGTH = 10_000

_FITS_FROM = 0.9  # of the divergence that a single state leaves, explained


@dataclass(frozen=True)
class LanguageInputs:
    """Attributes:
    sample, fresh: Words that the model wrote, to learn from and to measure on.
    longest: The length at which they were cut.
    """

    options: Options
    loaded: LanguageAcceptor
    model: LanguageModel
    sample: Sample
    fresh: Sample
    examples: Words | None
    longest: int
    clock: Budget
    rng: np.random.Generator

    def baselines(self) -> Baselines:
        alphabet = self.model.alphabet
        return Baselines(
            one_state=score(self.sample.fitted(memoryless(alphabet))[0], self.fresh),
            last_symbol=score(self.sample.fitted(last_symbol(alphabet))[0], self.fresh),
        )

    def on_examples(self, rule: ProbabilisticAutomaton | WeightedPredictor) -> Scores | None:
        return score(rule, Sample.of(self.model, self.examples)) if self.examples else None

    def sample_size(self) -> SampleSize:
        return SampleSize(words=len(self.sample.words), prefixes=len(self.sample))

    def reading(self) -> Reading:
        return Reading(unknown=self.loaded.unknown_token)

    def model_facts(self) -> ClassifierFacts:
        """What is assumed of the model as an acceptor does not apply here."""
        facts = ClassifierFacts.of_classifier(self.loaded)
        return facts.model_copy(update={"assumptions": self.model.description.assumptions})

    def run(self, own: Mapping[str, object]) -> Run:
        options, names = self.options, ("max_exceptions", "budget", "seed", "device")
        recorded = {name: getattr(options, name) for name in names}
        recorded |= {**own, "max_length": self.longest}
        inputs = {"examples": options.examples}
        return Run.of(self.clock.elapsed, recorded, inputs, self.loaded.description)


def open_language(options: Options, loaded: LanguageAcceptor) -> LanguageInputs:
    longest = 100 if options.max_length is None else options.max_length
    _check(options, loaded, longest)
    model, rng = loaded.predictor.on(options.device), np.random.default_rng(options.seed)
    prefixes = affordable_prefixes(model, Budget(options.budget))
    given = None if options.examples is None else _example_words(options.examples, model, prefixes)

    clock = Budget(options.budget)
    report_progress("drawing words from the model")
    sample = Sample.of(model, draw(model, prefixes, longest, rng))
    fresh = Sample.of(model, draw(model, prefixes // 2, longest, rng))
    return LanguageInputs(options, loaded, model, sample, fresh, given, longest, clock, rng)


def is_close(fidelity: Scores, baselines: Baselines) -> bool:
    return fidelity.divergence <= max((1 - _FITS_FROM) * baselines.one_state.divergence, 1e-3)


def _check(options: Options, loaded: LanguageAcceptor, longest: int) -> None:
    is_for_acceptors = options.within is not None or options.label_map is not None
    if is_for_acceptors or options.method not in ("rule", "weighted"):
        raise InputError(
            "A language model gives a probabilistic automaton, or a weighted one with --method "
            "weighted. It takes no other --method, and neither --within nor --label-map. To read "
            f"it as an acceptor, add --threshold {loaded.threshold}."
        )
    if len(loaded.alphabet) > MAX_SYMBOLS:
        raise InputError(
            f"The model has {len(loaded.alphabet):,} symbols. A language model's automaton can be "
            f"extracted for up to {MAX_SYMBOLS:,}."
        )
    if (options.max_states or 1) > MAX_STATES or not 1 <= longest <= MAX_LENGTH:
        raise InputError(
            f"For a language model, --max-states must be from 1 to {MAX_STATES:,}, and "
            f"--max-length from 1 to {MAX_LENGTH:,}."
        )
    at_least(0, seed=options.seed)


def _example_words(examples: ExampleSource, model: LanguageModel, prefixes: int) -> Words:
    """As many of the first examples as have about this many prefixes."""
    words = model.alphabet.encode(
        open_examples(examples, model.alphabet, model.unknown_token).words
    )
    return words[words.prefix_starts() < prefixes]
