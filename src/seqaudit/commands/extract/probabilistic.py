"""`extract` on a language model: a probabilistic automaton, scored by WER and NDCG."""

import numpy as np
import torch

from seqaudit.automata.formats.probabilistic import to_dot, to_json
from seqaudit.automata.formats.rules import with_reading
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.automata.reading import Reading
from seqaudit.commands.base.provenance import ClassifierFacts, Run
from seqaudit.commands.extract.options import Options
from seqaudit.commands.extract.probabilistic_view import draw_probabilistic, is_drawable
from seqaudit.commands.extract.result import (
    Baselines,
    OwnScores,
    ProbabilisticHypothesis,
    ProbabilisticResult,
    SampleSize,
)
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.core.words import Words
from seqaudit.data.examples import ExampleSource, open_examples
from seqaudit.instruments.extraction.probabilistic.departures import find_departures
from seqaudit.instruments.extraction.probabilistic.learner import (
    last_symbol,
    learn_probabilistic,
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


@torch.inference_mode()
def extract_probabilistic(options: Options, loaded: LanguageAcceptor) -> ProbabilisticResult:
    max_states = options.max_states or 200
    longest = 100 if options.max_length is None else options.max_length
    _check(options, loaded, max_states, longest)
    model, rng = loaded.predictor.on(options.device), np.random.default_rng(options.seed)
    prefixes = affordable_prefixes(model, Budget(options.budget))
    given = None if options.examples is None else _example_words(options.examples, model, prefixes)

    clock = Budget(options.budget)
    report_progress("drawing words from the model")
    sample = Sample.of(model, draw(model, prefixes, longest, rng))
    fresh = Sample.of(model, draw(model, prefixes // 2, longest, rng))
    learned = learn_probabilistic(model, sample, clock, max_states)
    automaton = learned.best.automaton

    report_progress("scoring on fresh words")
    fidelity = score(automaton, fresh)
    baselines = Baselines(
        one_state=score(sample.fitted(memoryless(model.alphabet))[0], fresh),
        last_symbol=score(sample.fitted(last_symbol(model.alphabet))[0], fresh),
    )
    visits = np.bincount(automaton.skeleton.trace(sample.words), minlength=automaton.size)
    facts = ClassifierFacts.of_classifier(loaded)
    recorded = {
        name: getattr(options, name) for name in ("max_exceptions", "budget", "seed", "device")
    }
    recorded |= {"max_states": max_states, "max_length": longest}
    result = ProbabilisticResult(
        stop_reason=learned.stop_reason,
        fits=fidelity.divergence <= max((1 - _FITS_FROM) * baselines.one_state.divergence, 1e-3),
        automaton=automaton,
        visits=(visits / visits.sum()).round(6).tolist(),
        fidelity=OwnScores(**dict(fidelity)),
        baselines=baselines,
        on_examples=score(automaton, Sample.of(model, given)) if given else None,
        exceptions=find_departures(model, automaton, fresh, options.max_exceptions),
        learning=SampleSize(words=len(sample.words), prefixes=len(sample)),
        hypotheses=[
            ProbabilisticHypothesis(
                states=step.automaton.size,
                divergence=step.divergence,
                seconds=round(step.seconds, 4),
            )
            for step in learned.series
        ],
        # What is assumed of it as an acceptor does not apply here.
        model=facts.model_copy(update={"assumptions": model.description.assumptions}),
        run=Run.of(clock.elapsed, recorded, {"examples": options.examples}, loaded.description),
    )
    return result.attach(files=lambda: _files(automaton, Reading(unknown=loaded.unknown_token)))


def _check(options: Options, loaded: LanguageAcceptor, max_states: int, longest: int) -> None:
    if options.method != "rule" or options.within is not None or options.label_map is not None:
        raise InputError(
            "A language model gives a probabilistic automaton, which takes neither --method nor "
            "--within nor --label-map. To read it as an acceptor, add "
            f"--threshold {loaded.threshold}."
        )
    if len(loaded.alphabet) > MAX_SYMBOLS:
        raise InputError(
            f"The model has {len(loaded.alphabet):,} symbols. A probabilistic automaton can be "
            f"extracted for up to {MAX_SYMBOLS:,}."
        )
    if max_states > MAX_STATES or not 1 <= longest <= MAX_LENGTH:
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


def _files(automaton: ProbabilisticAutomaton, reading: Reading) -> dict[str, str]:
    files = {"rule.json": with_reading(to_json(automaton), reading), "rule.dot": to_dot(automaton)}
    if is_drawable(automaton):
        files["rule.svg"] = draw_probabilistic(automaton)
    return files
