from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.machine import Machine
from seqaudit.commands.reproduce.experiments.parentheses.details import (
    Details,
    NestingHypothesis,
    Series,
)
from seqaudit.commands.reproduce.support.acceptors import (
    OUR_RECIPE,
    WEISS_2018,
    Subject,
    outcome,
)
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.wording import spelt_words
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.extraction import Extraction
from seqaudit.training.dataset import Part
from seqaudit.training.network import Architecture
from seqaudit.training.run import Schedule
from seqaudit.training.samples import dataset_from_spec

SOURCE = WEISS_2018

_TRAINED_DEPTH = 8
_DEEPEST_TRIED = 200


def run(setting: Setting, notebook: Notebook) -> None:
    notebook.differences += [
        OUR_RECIPE,
        "Balanced words are drawn from the language's own machine, and not by the authors' walk.",
    ]
    target, rng = builtin_language("parens"), np.random.default_rng(setting.seed)
    drawn = dataset_from_spec(target, rng, count=setting.sized(20_000, 50_000))
    train, dev, test = (_shallow(part, target) for part in drawn.parts.values())
    architecture = setting.sized(Architecture(hidden=32), Architecture(hidden=50, layers=2))
    schedule = Schedule(setting.sized(20, 100), balance=True, curriculum=True)
    dataset = replace(drawn, train=train, dev=dev, test=test)
    subject = Subject.train(dataset, architecture, schedule, setting)
    notebook.details = Details(network=subject.facts)

    series = {}
    for method, seconds in (("weiss", setting.sized(20, 400)), ("exact", setting.sized(5, 60))):
        series[method] = _series(subject.extract(method, seconds, 500))
        notebook.add(series=series)
    faults = subject.faults(target, setting.sized(5, 30), 5)
    notebook.add(faults=faults)

    weiss, deepest = series["weiss"], int(_depths(train.words, target).max())
    last = f"{weiss.states} states, {_reach(weiss.hypotheses[-1:])}"
    if weiss.stop_reason == "settled":
        last += ", which the method took to be equivalent to the network"
    notebook.compare("Deepest nesting in training", str(_TRAINED_DEPTH), str(deepest))
    notebook.compare("Hypotheses of weiss", "a series of automata", _ladder(weiss.hypotheses))
    notebook.compare("Its last hypothesis", "not quite right", last)
    notebook.compare("Hypotheses of exact", "", _ladder(series["exact"].hypotheses))
    wrong = (
        f"is wrong on {spelt_words([faults[0].word])}" if faults else "showed no fault in a search"
    )
    notebook.conclusion = (
        f"The published method ended with {last}. Of the exact learner's automata, the best is "
        f"{_reach(series['exact'].hypotheses)}. The network scores "
        f"{subject.facts.accuracy['test'].accuracy:.2%} on its test words, and {wrong}."
    )


def _series(found: Extraction) -> Series:
    plain = outcome(found)
    automata = (hypothesis.automaton for hypothesis in found.series.hypotheses)
    steps = [
        NestingHypothesis(**dict(step), nests=_deepest_nest(own), exact_depth=exact_depth(own))
        for step, own in zip(plain.hypotheses, automata, strict=True)
    ]
    return Series.model_validate(dict(plain, hypotheses=steps))


def exact_depth(automaton: Automaton) -> int | None:
    """The most nesting within which the automaton is right on every word, of any length."""
    moves = [{"(": 1, ")": -1}.get(symbol, 0) for symbol in automaton.alphabet.symbols]
    rows, broken = automaton.transitions.tolist(), -1
    seen, waiting = {(automaton.start, 0)}, [(automaton.start, 0)]
    for allowed in range(_DEEPEST_TRIED + 1):
        deeper = []
        while waiting:
            state, depth = pair = waiting.pop()
            if depth > allowed:
                deeper.append(pair)
                continue
            if automaton.outputs[state] != (depth == 0):
                return allowed - 1 if allowed else None
            for target, move in zip(rows[state], moves, strict=True):
                if (onward := (target, depth if depth == broken else depth + move)) not in seen:
                    seen.add(onward)
                    waiting.append(onward)
        waiting = deeper
    return _DEEPEST_TRIED


def _deepest_nest(automaton: Automaton) -> int:
    """The n up to which it accepts n opening brackets followed by n closing ones."""
    nests = automaton.alphabet.encode(["(" * n + ")" * n for n in range(1, _DEEPEST_TRIED + 1)])
    return int(np.append(automaton.classify(nests), 0).argmin())


def _reach(steps: Sequence[NestingHypothesis]) -> str:
    depths = [step.exact_depth for step in steps if step.exact_depth is not None]
    return f"exact up to depth {max(depths)}" if depths else "not exact at any depth"


def _ladder(steps: Sequence[NestingHypothesis]) -> str:
    nests = ", ".join(map(str, dict.fromkeys(step.nests for step in steps)))
    return f"{len(steps)}, accepting nests of depth {nests}; at best {_reach(steps)}"


def _depths(words: Words, parens: Machine) -> np.ndarray:
    return np.maximum.reduceat(parens.trace(words)[:, 1], words.prefix_starts())


def _shallow(part: Part, parens: Machine) -> Part:
    kept = _depths(part.words, parens) <= _TRAINED_DEPTH
    return Part(part.words[kept], part.labels[kept])
