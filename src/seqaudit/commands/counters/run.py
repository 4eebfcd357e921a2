"""`counters`: the units of a recurrent network that count."""

import math
from typing import Unpack

import numpy as np

from seqaudit.commands.base.declaring import checked
from seqaudit.commands.common.audit_options import AuditOptions
from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.commands.common.load import ModelKeywords, open_classifier
from seqaudit.commands.common.search_inputs import open_audit
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Words
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.counting.counts import Count
from seqaudit.instruments.counting.motion import LONGEST_RUN
from seqaudit.instruments.counting.network import Network, may_count, require_state
from seqaudit.instruments.counting.survey import COUNTS_FROM, survey_counters
from seqaudit.instruments.counting.traces import trace_units
from seqaudit.models.compute.batches import full_precision

MAX_DEPTH = 100_000

_PLOTTED_SHAPES = 3
_LONGEST_PLOTTED_EXAMPLE = 5_000


@full_precision()
def counters(
    model: object,
    *,
    examples: ExampleSource | None = None,
    depth: int | None = None,
    threshold: float | None = None,
    budget: float = 15,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Find the units that count, and test by editing them that the network's verdicts use them.

    Args:
        model: A left-to-right recurrent network, as anything that `load` takes or gives.
        examples: A file or a list of words like those that the model meets.
        depth: The length of each run in the plotted words. By default 200, or for a bounded
            imitation three times its range.
        threshold: The probability above which the model accepts.
        budget: The most seconds to search for.
    """
    if depth is not None and not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"--depth must be from 1 to {MAX_DEPTH:,}, not {depth}.")
    given = {
        "examples": examples,
        "threshold": threshold,
        "budget": budget,
        "seed": seed,
        "device": device,
    }
    options = checked(AuditOptions, "counters", (model,), given | model_options)
    audit = open_audit(options, require_state(open_classifier(model, model_options)))
    oracle = audit.oracle
    network = Network(oracle.model, oracle.budget, oracle.threshold, oracle.stepper)
    survey = survey_counters(network, audit.examples, audit.rng)
    found = [count.described(network).model_dump(mode="json") for count in survey.counts]
    pairs = list(zip(survey.counts, found, strict=True))

    def figures() -> Fields:
        unhurried = Network(oracle.model, Budget(math.inf), oracle.threshold, oracle.stepper)
        words = _plotted_words(survey.counts, audit.examples, oracle.symbols, depth)
        return {
            "traces": [
                trace_units(unhurried, word, survey.counts).model_dump(mode="json")
                for word in words
            ]
        }

    fields = {
        "stop_reason": survey.stop_reason,
        "counters": [own for count, own in pairs if count.is_counter],
        "imitations": [own for count, own in pairs if not count.is_counter],
        "cells_can_count": may_count(oracle.model),
        "search": {
            "shapes_tried": survey.shapes_tried,
            "shapes_found": survey.shapes_found,
            "counts_from": COUNTS_FROM,
            "longest_run": LONGEST_RUN,
        },
        **audit.provenance({"depth": depth}),
    }
    return Result("counters", fields, figures=figures)


def _plotted_words(
    counts: list[Count], examples: Words, symbols: int, depth: int | None
) -> list[Code]:
    """A word of each count's shape, or else runs of the first symbols; and the longest example."""
    words = [
        count.shape.word(depth or (200 if count.is_counter else min(200, 3 * count.range)))
        for count in counts[:_PLOTTED_SHAPES]
    ]
    if not words:
        words.append(tuple(np.arange(min(symbols, 4)).repeat(depth or 100).tolist()))
    if examples.longest:
        longest = examples[examples.lengths.argsort()[-1:]]
        words.append(longest.before(np.array([_LONGEST_PLOTTED_EXAMPLE])).code(0))
    return list(dict.fromkeys(words))
