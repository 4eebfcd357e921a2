"""`extract`: the rule that a model follows, and the words on which it breaks it."""

from importlib import import_module
from typing import Literal, Unpack

import torch

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.dot import to_dot
from seqaudit.automata.formats.json_table import to_dict, to_json
from seqaudit.automata.to_regex import short_regex
from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.commands.common.load import ModelKeywords, open_any
from seqaudit.commands.common.search_inputs import Audit, at_least_one, open_audit
from seqaudit.commands.common.state_map_data import state_map_figure
from seqaudit.commands.extract.counter_rule import counter_result
from seqaudit.core.errors import InputError
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.extraction.examples import UNLABELLED, label_positions
from seqaudit.instruments.extraction.extraction import METHODS, Extraction, extract_automaton
from seqaudit.instruments.extraction.fidelity import fits
from seqaudit.models.compute.batches import full_precision
from seqaudit.models.recurrent.language_acceptor import LanguageAcceptor
from seqaudit.reporting.drawing import MOST_DRAWN_STATES, draw_automaton, is_drawable

_MOST_KEPT_ARROWS = 20_000  # of a hypothesis, so that a large alphabet does not swell the result


@full_precision()
def extract(
    model: object,
    *,
    examples: ExampleSource | None = None,
    method: Literal["rule", "exact", "weiss"] = "rule",
    max_states: int | None = None,
    max_exceptions: int = 10,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 10,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Find the automaton that a model follows, its fidelity, and its exceptions.

    A language model gives a probabilistic automaton, unless `threshold` makes it an acceptor.
    A tagger or a next-event model gives a Moore machine, which is judged at every position.

    Args:
        model: Anything that `load` takes or gives.
        examples: A file or a list of words like those that the model meets.
        method: `rule` gives a small automaton and leaves the model's quirks as exceptions. `exact`
            follows every quirk that it finds. `weiss` is the method of Weiss, Goldberg and Yahav.
        max_states: The largest automaton to return: 100 for `rule`, 5,000 for the others.
        max_exceptions: Stop looking for exceptions with this many in hand.
        threshold: The probability above which the model accepts.
        max_length: Consider only words up to this length.
        within: Consider only words that this SPEC accepts.
        budget: The most seconds to spend.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    loaded = open_any(model, model_options)
    if isinstance(loaded, LanguageAcceptor) and threshold is None:
        from seqaudit.commands.extract.probabilistic import extract_probabilistic  # slow to import

        return extract_probabilistic(
            loaded,
            examples=examples,
            method=method,
            max_states=max_states,
            max_exceptions=max_exceptions,
            max_length=max_length,
            within=within,
            budget=budget,
            seed=seed,
            device=device,
        )
    max_states = METHODS[method].max_states if max_states is None else max_states
    at_least_one("--max-states", max_states)
    at_least_one("--max-exceptions", max_exceptions)
    if method == "weiss":
        import_module("sklearn.svm")  # a second that should not come out of the budget
    audit = open_audit(
        loaded,
        model_options,
        examples=examples,
        threshold=threshold,
        max_length=max_length,
        within=within,
        seconds=budget,
        seed=seed,
        device=device,
    )
    found = run_extraction(audit, method, max_states, max_exceptions, counters=method == "rule")
    options = {"method": method, "max_states": max_states, "max_exceptions": max_exceptions}
    fields = {**extraction_fields(audit, found), **audit.provenance(options)}
    if found.counting:
        return counter_result(fields, found.counting)
    return Result(
        "extract",
        fields,
        files=lambda: rule_files(found.automaton),
        figures=lambda: state_map_figure(audit, found.automaton, found.exceptions),
    )


@torch.inference_mode()
def run_extraction(
    audit: Audit, method: str, max_states: int, max_exceptions: int, *, counters: bool = False
) -> Extraction:
    return extract_automaton(
        audit.oracle,
        audit.domain,
        audit.examples,
        label_positions(audit.oracle.model, audit.example_labels),
        audit.rng,
        method=method,
        max_states=max_states,
        max_exceptions=max_exceptions,
        counters=counters,
    )


def extraction_fields(audit: Audit, found: Extraction) -> Fields:
    model, split, labels = audit.oracle.model, found.examples, audit.example_labels
    fidelity = found.fresh.fidelity(
        found.counting.machine if found.counting else found.automaton, model.labels
    )
    # A regex can take 50 ms, which a very short budget does not have.
    has_time = audit.oracle.budget.seconds >= 0.5 or found.automaton.size <= 6
    if found.census is not None:
        words, wrong = found.census
        fidelity["whole_domain"] = {"words": words, "agreeing": words - wrong}
    return {
        "stop_reason": found.stop_reason,
        "fits": found.stop_reason == "exhausted" or fits(fidelity),
        "automaton": to_dict(found.automaton),
        "regex": short_regex(found.automaton) if has_time and not found.counting else None,
        "fidelity": fidelity,
        **found.exceptions.to_dict("exceptions"),
        "examples": {
            "given": len(audit.examples) + audit.examples_outside,
            "outside_domain": audit.examples_outside,
            "learned_from": len(split.learned),
            "held_back": len(split.held_back),
            "labelled": split.labelled,
            "unread_labels": sum(
                bool(text) and position == UNLABELLED
                for text, position in zip(
                    labels, label_positions(model, labels).tolist(), strict=True
                )
            ),
            "model_correct": split.correct,
        },
        **audit.position_fields(),
        "learning": {"seconds": round(found.seconds, 4), "work": found.work},
        **_series_fields(audit, found),
    }


def rule_files(automaton: Automaton) -> dict[str, str]:
    files = {"rule.json": to_json(automaton), "rule.dot": to_dot(automaton)}
    return {**files, "rule.svg": draw_automaton(automaton)} if is_drawable(automaton) else files


def _series_fields(audit: Audit, found: Extraction) -> Fields:
    hypotheses, rules = found.series.hypotheses, found.series.rules
    scores = found.fresh.compare([*(step.automaton for step in hypotheses), *rules])
    decode = audit.oracle.model.alphabet.decode
    return {
        "hypotheses": [
            {
                "states": step.automaton.size,
                "seconds": round(step.seconds, 4),
                "fidelity": score,
                "counterexample": None if (c := step.counterexample) is None else list(decode(c)),
                "automaton": to_dict(a)
                if (a := step.automaton).size <= MOST_DRAWN_STATES
                and a.transitions.size <= _MOST_KEPT_ARROWS
                else None,
            }
            for step, score in zip(hypotheses, scores, strict=False)
        ],
        "pruned": [
            {"states": rule.size, "fidelity": score}
            for rule, score in zip(rules, scores[len(hypotheses) :], strict=True)
        ],
    }
