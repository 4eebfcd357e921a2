"""Slices are chosen on one half of the distinct rows, and tested on the other."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import OutOfTime, StopReason
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools, Ints, firsts
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.robustness.reading import has_unknown, untypable_symbols
from seqaudit.instruments.robustness.result_types import Truncation
from seqaudit.instruments.robustness.truncation import declared_truncation, part_read
from seqaudit.instruments.rows import Rows, lead_of
from seqaudit.instruments.slices.candidates import FEWEST_ERRORS, candidates_of
from seqaudit.instruments.slices.choosing import Proposal, proposals
from seqaudit.instruments.slices.result_types import Mistake, Slice, SliceReport
from seqaudit.instruments.slices.statistics import exact_p_value, is_far_worse, rate_outside
from seqaudit.instruments.slices.table import Table
from seqaudit.instruments.slices.wording import description_of, regex_of

FALSE_ALARMS = 0.02
"""The chance of any finding, at most, if errors depend on nothing but the label, or the answer."""

_MOST_SEARCHED_SYMBOLS = 800_000
_SEARCH_SHARE = 0.7  # of the budget
_EXAMPLES = 3


def find_slices(
    oracle: Oracle, rows: Rows, rng: np.random.Generator, truncation: Truncation | None = None
) -> SliceReport:
    """`truncation` is needed only for a model that does not declare its own."""
    labelled = np.flatnonzero(rows.examples.labels != UNLABELLED)
    if not len(labelled):
        return SliceReport(skipped="no row has a label, so no answer is known to be wrong")
    truncation = truncation or declared_truncation(oracle.model)
    examples = rows.examples
    wrong = rows.answers != examples.labels
    table = Table(
        oracle.model.alphabet, examples.words, examples.labels, wrong, has_unknown(examples)
    ).take(labelled)
    searched, held_back = _halves(table, truncation, rng)
    errors = int(table.wrong[searched].sum() + table.wrong[held_back].sum())
    if errors < 2 * FEWEST_ERRORS:
        distinct = len(searched) + len(held_back)
        reason = f"the model errs on {errors} of {distinct:,} distinct rows, too few for a pattern"
        return SliceReport(skipped=reason)

    proposed: list[Proposal] = []
    slices: list[Slice] = []
    conditions = 0
    stop_reason: StopReason = "exhausted"
    try:
        with oracle.budget.until(_SEARCH_SHARE):
            part, untypable = table.take(searched), untypable_symbols(oracle, examples)
            candidates = candidates_of(part, truncation, untypable, oracle.budget)
            conditions = len(candidates.costs)
            for proposal in proposals(part, candidates, oracle.budget):
                proposed.append(proposal)
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"

    judge = _Judge(oracle, rows, labelled, table, held_back, len(proposed))
    fresh = np.bincount(held_back, minlength=len(table)) > 0
    try:
        for proposal in proposed:
            if slices:
                oracle.budget.check()
            members = table.meeting_all(*proposal)
            if found := judge.confirmed(proposal, members, fresh):
                slices.append(found)
                fresh = fresh & ~members
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return SliceReport(
        slices=slices,
        searched_rows=len(searched),
        held_back_rows=len(held_back),
        conditions=conditions,
        tested=len(proposed),
        stop_reason=stop_reason,
    )


def _halves(
    table: Table, truncation: Truncation | None, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Rows that the model reads alike count once, as a copy would confirm its own original."""
    hashes = part_read(table.words, truncation).hashes()
    order = rng.permutation(firsts(hashes))
    affordable = int(table.words.lengths[order].cumsum().searchsorted(_MOST_SEARCHED_SYMBOLS))
    cut = max(1, min(len(order) // 2, affordable))
    return order[:cut], order[cut:]


@dataclass(frozen=True, eq=False)
class _Judge:
    """`labelled` says where each row of `table` lies in `rows`."""

    oracle: Oracle
    rows: Rows
    labelled: Ints
    table: Table
    held_back: Ints
    tested: int

    def confirmed(self, proposal: Proposal, members: Bools, fresh: Bools) -> Slice | None:
        """The slice, if it holds on the `fresh` rows."""
        labels, wrong = self.table.labels, self.table.wrong
        has_label = (
            np.ones(len(labels), bool) if proposal.label is None else labels == proposal.label
        )
        compared = fresh & has_label
        inside = compared & members
        if not inside.any():
            return None
        errors, size, all_errors, all_rows = (
            np.bincount(labels[chosen], minlength=labels.max() + 1)
            for chosen in (inside & wrong, inside, compared & wrong, compared)
        )
        expected = float(rate_outside(errors, size, all_errors, all_rows) @ size / size.sum())
        p_value = self.tested * exact_p_value(members[compared], wrong[compared], labels[compared])
        if p_value > FALSE_ALARMS or not is_far_worse(wrong[inside].mean(), expected):
            return None
        # Random mislabelling passes that test, in rows that look like another class. So the slice
        # must also stand out among rows with the same answer.
        meets, said = self.table.meeting_all(proposal.conditions, None), self.rows.answers
        by_answer = exact_p_value(
            meets[fresh], (wrong & has_label)[fresh], said[self.labelled][fresh]
        )
        if (p_value := max(p_value, self.tested * by_answer)) > FALSE_ALARMS:
            return None

        names, examples = self.oracle.model.label_names, self.rows.examples
        label = None if proposal.label is None else names[proposal.label]
        regex = regex_of(proposal.conditions, examples.reader.alphabet.separator)
        answers = self.rows.answers[self.labelled[members & wrong]]
        return Slice(
            description=description_of(proposal.conditions, label, examples.glue),
            conditions=proposal.conditions,
            label=label,
            regex=regex,
            is_spec=regex is not None and len(proposal.conditions) == 1,
            rows=int(members.sum()),
            errors=Share.among(members[wrong]),
            inside=Share.among(wrong[inside]),
            outside=Share.among(wrong[compared & ~members]),
            overlaps=bool(compared.sum() < has_label[self.held_back].sum()),
            expected=expected,
            p_value=p_value,
            answer=names[np.bincount(answers).argmax()],
            examples=self._mistakes(self.labelled[inside & wrong]),
        )

    def _mistakes(self, among: Ints) -> list[Mistake]:
        """Those of which the model is surest."""
        examples, names = self.rows.examples, self.oracle.model.label_names
        leads = lead_of(self.rows.logits[among], examples.labels[among])
        shown = examples.take(among[np.argsort(leads, kind="stable")[:_EXAMPLES]])
        return [
            Mistake(**case.model_dump(), expected=names[label])
            for case, label in zip(
                shown.confirm(self.oracle, shown.texts), shown.labels, strict=True
            )
            if case.label != names[label]
        ]
