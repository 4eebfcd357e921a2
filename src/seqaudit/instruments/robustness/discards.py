"""What the preprocessing throws away before the network sees a row."""

import numpy as np

from seqaudit.core.budget import OutOfTime, StopReason
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.robustness.losses import LossFinder
from seqaudit.instruments.robustness.result_types import (
    DiscardReport,
    Loss,
)
from seqaudit.instruments.robustness.truncation import (
    declared_truncation,
    has_graded_scores,
    queried_truncation,
)
from seqaudit.instruments.rows import Rows

_QUERY_SHARE = 0.8  # of the budget
# Case is usually folded on purpose, while rows that collide cannot all be answered rightly.
_GRAVITY = {"collision": 10, "truncation": 3, "unknown": 1, "deletion": 0.3, "case": 0.03}


def find_discards(
    oracle: Oracle, rows: Rows, domain: Domain, rng: np.random.Generator
) -> DiscardReport:
    if not rows.examples.words.longest:
        return DiscardReport(rows=len(rows))
    model, finder = oracle.model, LossFinder(oracle, rows)
    truncation = declared_truncation(model)
    # Where seqaudit's own layers run the model, nothing else can cut a word.
    is_checked = truncation is not None or model.has_weights or oracle.stepper.recurrent
    losses: list[Loss | None] = []
    stop_reason: StopReason = "exhausted"
    try:
        losses.append(finder.unknown())
        for loss in finder.characters():
            losses.append(loss)
        if not is_checked and has_graded_scores(rows):
            try:
                with oracle.budget.until(_QUERY_SHARE):
                    truncation = queried_truncation(oracle, rows, domain, rng)
                is_checked = True
            except OutOfTime:
                stop_reason = "budget"
        if truncation is not None:
            losses.append(finder.truncated(truncation))
        losses.append(finder.collisions(truncation))
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return DiscardReport(
        rows=len(rows),
        losses=sorted(
            filter(None, losses), key=lambda loss: -_GRAVITY[loss.kind] * loss.rows.count
        ),
        truncation=truncation,
        truncation_checked=is_checked,
        drops_unknown=finder.drops_unknown,
        stop_reason=stop_reason,
    )
