"""`extract` on a language model: a probabilistic automaton, scored by WER and NDCG."""

from dataclasses import asdict

import numpy as np
import torch

from seqaudit.automata.formats.probabilistic import to_dict, to_dot, to_json
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.commands.common.search_inputs import at_least_one
from seqaudit.commands.extract.probabilistic_view import draw_probabilistic, is_drawable
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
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


class ProbabilisticResult(Result):
    """Attributes:
    automaton: Call it on a word for its probability, or draw words with `generate`.
    """

    def __init__(self, automaton: ProbabilisticAutomaton, fields: Fields) -> None:
        super().__init__("extract", fields, files=lambda: _files(automaton))
        self.automaton = automaton


@torch.inference_mode()
def extract_probabilistic(
    loaded: LanguageAcceptor,
    *,
    examples: ExampleSource | None,
    method: str,
    max_states: int | None,
    max_exceptions: int,
    max_length: int | None,
    within: object | None,
    budget: float,
    seed: int,
    device: str,
) -> ProbabilisticResult:
    """The options are those of `extract`. Words are cut at `max_length`."""
    if method != "rule" or within is not None:
        raise InputError(
            "A language model gives a probabilistic automaton, which takes neither --method nor "
            f"--within. To read it as an acceptor, add --threshold {loaded.threshold}."
        )
    max_states = 200 if max_states is None else max_states
    longest = 100 if max_length is None else max_length
    _check_limits(len(loaded.alphabet), max_states, longest, seed)
    at_least_one("--max-exceptions", max_exceptions)
    model, rng = loaded.predictor.on(device), np.random.default_rng(seed)
    prefixes = affordable_prefixes(model, Budget(budget))
    given = None if examples is None else _example_words(examples, model, prefixes)

    clock = Budget(budget)
    report_progress("drawing words from the model")
    sample = Sample.of(model, draw(model, prefixes, longest, rng))
    fresh = Sample.of(model, draw(model, prefixes // 2, longest, rng))
    learned = learn_probabilistic(model, sample, clock, max_states)
    automaton = learned.best.automaton

    report_progress("scoring on fresh words")
    simple = {"one_state": memoryless(model.alphabet), "last_symbol": last_symbol(model.alphabet)}
    baselines = {name: _scores(sample.fitted(each)[0], fresh) for name, each in simple.items()}
    fidelity = _scores(automaton, fresh)
    allowed = max((1 - _FITS_FROM) * baselines["one_state"]["divergence"], 1e-3)
    visits = np.bincount(automaton.skeleton.trace(sample.words), minlength=automaton.size)
    options: Fields = {
        "max_states": max_states,
        "max_exceptions": max_exceptions,
        "max_length": longest,
    }
    options |= {"budget": budget, "seed": seed, "device": device}
    fields = {
        "stop_reason": learned.stop_reason,
        "fits": fidelity["divergence"] <= allowed,
        "automaton": to_dict(automaton),
        "visits": (visits / visits.sum()).round(6).tolist(),
        # The first three are a classifier's, and do not apply.
        "fidelity": {**dict.fromkeys(["accepted", "rejected", "balanced"]), **fidelity},
        "baselines": baselines,
        "on_examples": given and _scores(automaton, Sample.of(model, given)),
        "exceptions": find_departures(model, automaton, fresh, max_exceptions),
        "learning": {"words": len(sample.words), "prefixes": len(sample)},
        "hypotheses": [
            {"states": h.automaton.size, "divergence": h.divergence, "seconds": round(h.seconds, 4)}
            for h in learned.series
        ],
        **provenance(loaded, clock.elapsed, options, {"examples": examples}),
    }
    fields["model"]["assumptions"] = list(model.description.assumptions)
    return ProbabilisticResult(automaton, fields)


def _check_limits(symbols: int, max_states: int, longest: int, seed: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise InputError(
            f"The model has {symbols:,} symbols. A probabilistic automaton can be extracted for "
            f"up to {MAX_SYMBOLS:,}."
        )
    if not 1 <= max_states <= MAX_STATES or not 1 <= longest <= MAX_LENGTH:
        raise InputError(
            f"For a language model, --max-states must be from 1 to {MAX_STATES:,}, and "
            f"--max-length from 1 to {MAX_LENGTH:,}."
        )
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")


def _example_words(examples: ExampleSource, model: LanguageModel, prefixes: int) -> Words:
    """As many of the first examples as have about this many prefixes."""
    words = model.alphabet.encode(
        open_examples(examples, model.alphabet, model.unknown_token).words
    )
    return words[words.prefix_starts() < prefixes]


def _scores(automaton: ProbabilisticAutomaton, sample: Sample) -> Fields:
    predictions = automaton.predict(automaton.skeleton.trace(sample.words))
    scores = asdict(score(sample, predictions))
    scores["wer_interval"] = list(scores["wer_interval"])
    return {"words": len(sample.words), "prefixes": len(sample), "states": automaton.size, **scores}


def _files(automaton: ProbabilisticAutomaton) -> dict[str, str]:
    files = {"rule.json": to_json(automaton), "rule.dot": to_dot(automaton)}
    return files | ({"rule.svg": draw_probabilistic(automaton)} if is_drawable(automaton) else {})
