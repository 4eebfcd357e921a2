"""The fewest edits that were found to change the answers to a sample of the rows."""

import numpy as np

from seqaudit.core.budget import OutOfTime, StopReason
from seqaudit.core.shares import Share
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.robustness.editing import EMPTY, Editor, slots_of
from seqaudit.instruments.robustness.flip_search import MOST_EDITS, FlipSearch, Target
from seqaudit.instruments.robustness.reading import (
    confirmed_change,
    distinct_rows,
    in_turns,
    spelling,
    untypable_symbols,
)
from seqaudit.instruments.robustness.result_types import Flip, FlipReport
from seqaudit.instruments.rows import Rows, lead_of

# How many rows, how many edits at each step, and how many rows at once. A slow model gets through
# the first pass only, and each later pass can only lower the counts.
_PASSES = ((32, 3, 4), (100, 16, 20), (200, 64, 20))
_MOST_SLOTS_AT_ONCE = 10_000
_SEARCH_SHARE = 0.9  # of the budget
_SURE = 5.0  # a margin beyond which an original is no more convincing
_FEWEST_SYMBOLS = 4
_EXAMPLES = 6


def find_flips(oracle: Oracle, rows: Rows, domain: Domain, rng: np.random.Generator) -> FlipReport:
    examples = rows.examples
    has_labels = bool((examples.labels != UNLABELLED).any())
    eligible = rows.answers == examples.labels if has_labels else np.ones(len(rows), bool)
    chosen = distinct_rows(rows, eligible, rng)[: _PASSES[-1][0]]
    if not len(chosen):
        reason = "no row is answered as it is labelled" if has_labels else "there is no row to edit"
        return FlipReport(skipped=reason)
    editor = Editor(rows, untypable_symbols(oracle, examples), rng)
    if not editor.has_symbols:
        return FlipReport(skipped="the model knows none of the data's symbols")
    targets = [
        Target(row, slots_of(examples.words.code(row)), int(rows.answers[row]))
        for row in chosen.tolist()
    ]
    stop_reason: StopReason = "exhausted"
    try:
        with oracle.budget.until(_SEARCH_SHARE):
            _search(FlipSearch(oracle, domain, editor), targets)
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"

    targets = [target for target in targets if target.is_searched]
    if not targets:
        return FlipReport(skipped="time ran out", stop_reason=stop_reason)
    at_random = [x.flips_at_random for x in targets if x.flips_at_random is not None]
    edits, answers = np.array([(target.edits, target.answer) for target in targets]).T
    if not at_random and edits.min() > MOST_EDITS:
        reason = "no edit that was tried gives an input that is in the domain and can be read"
        return FlipReport(skipped=reason, stop_reason=stop_reason)
    names = oracle.model.label_names
    return FlipReport(
        rows=len(targets),
        rightly_answered=has_labels,
        keeps_length=editor.keeps_length,
        flipped=[Share.among(edits <= most) for most in range(1, MOST_EDITS + 1)],
        by_answer={names[x]: Share.among(edits[answers == x] == 1) for x in np.unique(answers)},
        baseline=Share.counted(sum(at_random), len(at_random)),
        examples=_examples(oracle, rows, targets),
        stop_reason=stop_reason,
    )


def _search(search: FlipSearch, targets: list[Target]) -> None:
    affordable = _MOST_SLOTS_AT_ONCE // max(len(target.slots) for target in targets)
    for count, width, at_once in _PASSES:
        size = max(1, min(at_once, affordable))
        for start in range(0, min(count, len(targets)), size):
            batch = targets[start : min(start + size, count)]
            search.edit_at_random([target for target in batch if not target.is_searched])
            search.search(batch, width)


def _examples(oracle: Oracle, rows: Rows, targets: list[Target]) -> list[Flip]:
    """Few edits, a sure original and a natural result come first, for each answer in turn."""
    examples, symbols = rows.examples, oracle.model.alphabet.symbols

    def rank(target: Target) -> tuple[int, float]:
        margin = lead_of(rows.logits[[target.row]], np.array([target.answer]))[0]
        is_short = len(target.slots) // 2 < _FEWEST_SYMBOLS  # one edit then makes another text
        return target.edits, (0 if is_short else -min(float(margin), _SURE)) - target.quality

    ranked = sorted((target for target in targets if target.flipped is not None), key=rank)
    flips: list[Flip] = []
    for at in in_turns(np.array([target.answer for target in ranked]))[:_EXAMPLES]:
        if flips and oracle.budget.left < 0:
            break
        target = ranked[at]
        assert target.flipped is not None
        before = spelling(oracle, examples, target.row)
        after = tuple(
            before[slot // 2] if symbol == target.slots[slot] else symbols[symbol]
            for slot, symbol in enumerate(target.flipped.tolist())
            if symbol != EMPTY
        )
        if change := confirmed_change(oracle, examples, before, after):
            flips.append(Flip(before=change.before, after=change.after, edits=target.edits))
    return flips
