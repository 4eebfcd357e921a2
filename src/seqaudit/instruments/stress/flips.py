"""The search for the fewest meaning-keeping edits that change a model's answer."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime, StopReason, report_progress
from seqaudit.core.shares import Share
from seqaudit.core.words import Floats, Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.answers import growing_parts, stacked
from seqaudit.instruments.stress.cases import Outcome, answers_of, texts_of, with_last
from seqaudit.instruments.stress.editor import Editor
from seqaudit.instruments.stress.edits import Edit, applied, are_apart
from seqaudit.instruments.stress.expectations import ALREADY_WRONG, Expectations
from seqaudit.instruments.stress.result_types import (
    MOST_SHOWN,
    RULE,
    Flip,
    Flips,
)
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

MOST_EDITS = 8
MOST_SINGLE_EDITS = 300
WIDTH = 100
"""How many sets of two or more edits are tried on a text at each size."""

_BEAM = 10
_SECONDS_A_STEP = 1.0

Edits = tuple[Edit, ...]


@dataclass
class _Search:
    """Attributes:
    leads: For each set of edits tried, by how many logits the expected answer stayed ahead.
    complete_to: Every set of up to so many edits was tried, and none flips the answer.
    """

    text: Text
    edits: list[Edit]
    expected: int
    leads: dict[Edits, float] = field(default_factory=dict)
    complete_to: int = 0
    flip: Edits = ()
    case: Flip | None = None

    def edited(self, edits: Edits) -> Text:
        return with_last(self.text, applied(texts_of(self.text)[-1], edits))

    def candidates(self, size: int) -> tuple[list[Edits], bool]:
        """The sets of this size to try, and whether they are all that there are."""
        edits = sorted(self.edits[:MOST_SINGLE_EDITS])
        if size == 1 or math.comb(len(edits), size) <= 4 * WIDTH:
            every = [own for own in combinations(edits, size) if are_apart(own)]
            if size == 1 or len(every) <= WIDTH:
                return every, len(edits) == len(self.edits)
        smaller = (own for own in self.leads if len(own) == size - 1)
        # Each set is ranked by the lead that it would leave if the effects of edits added up.
        hopes = {
            tuple(sorted((*own, edit))): self.leads[own] + self.leads.get((edit,), math.inf)
            for own in heapq.nsmallest(_BEAM, smaller, key=self.leads.__getitem__)
            for edit in edits
            if edit not in own and are_apart((*own, edit))
        }
        return heapq.nsmallest(WIDTH, hopes, key=hopes.__getitem__), False

    def characters(self, edits: Edits) -> int:
        """How many the edits add, remove or change."""
        last = texts_of(self.text)[-1]
        return sum(
            max(old_end - old_start, new_end - new_start)
            for edit in edits
            for verb, old_start, old_end, new_start, new_end in SequenceMatcher(
                None, last[edit.start : edit.end], edit.new
            ).get_opcodes()
            if verb != "equal"
        )


class FlipFinder:
    """Texts are searched a few at a time and to the end, so that those done are a fair sample."""

    def __init__(
        self, model: SentenceClassifier, data: TaskData, editor: Editor, most: int, seed: int
    ) -> None:
        self._model, self._data, self._editor, self._most = model, data, editor, most
        self._expectations = Expectations(model, data)
        self._rng = np.random.default_rng(seed)
        self._queries = 0

    def run(self, rows: Ints, budget: Budget) -> Outcome[Flips]:
        done: list[_Search] = []
        skipped: Counter[str] = Counter()
        stop_reason: StopReason = "exhausted"
        flipped = 0
        try:
            for part in growing_parts(len(rows), 1, 256, _SECONDS_A_STEP):
                report_progress(f"searching: {flipped:,} flips in {len(done):,} texts")
                budget.check()
                searches, reasons = self._open(rows[part], budget)
                for size in range(1, self._most + 1):
                    self._try([each for each in searches if not each.flip], size, budget)
                for each in searches:
                    each.leads, each.edits = {}, []
                done += searches
                skipped.update(reasons)
                flipped += sum(bool(each.flip) for each in searches)
        except OutOfTime:
            stop_reason = "budget"
        except KeyboardInterrupt:
            stop_reason = "interrupted"
        return self._outcome(done, len(rows), skipped, stop_reason)

    def _open(self, rows: Ints, budget: Budget) -> tuple[list[_Search], list[str]]:
        texts = [self._data.text(row) for row in rows]
        edits = [self._editor.paraphrases(texts_of(text)[-1]) for text in texts]
        reasons = [
            obstacle or (None if own else "without an edit that applies")
            for obstacle, own in zip(self._model.obstacles(texts), edits, strict=True)
        ]
        kept = [at for at, reason in enumerate(reasons) if reason is None]
        searches = []
        if kept:
            scores = self._scores([texts[at] for at in kept], budget)
            expected = self._expectations.of(rows[kept], scores)
            are_right = self._expectations.are_met(expected, scores)
            for at, label, is_right in zip(kept, expected.tolist(), are_right, strict=True):
                shuffled = [edits[at][n] for n in self._rng.permutation(len(edits[at]))]
                if is_right:
                    searches.append(_Search(texts[at], shuffled, label))
                else:
                    reasons[at] = ALREADY_WRONG
        return searches, list(filter(None, reasons))

    def _try(self, searches: list[_Search], size: int, budget: Budget) -> None:
        options = [search.candidates(size) for search in searches]
        tries = [(at, edits) for at, (sets, _) in enumerate(options) for edits in sets]
        texts = [searches[at].edited(edits) for at, edits in tries]
        # A text that an edit makes too long would be cut, which may well change its meaning.
        fit = [n for n, obstacle in enumerate(self._model.obstacles(texts)) if obstacle is None]
        flips: list[list[Edits]] = [[] for _ in searches]
        if fit:
            scores = self._scores([texts[n] for n in fit], budget)
            expected = np.array([searches[tries[n][0]].expected for n in fit])
            holds = self._expectations.are_met(expected, scores)
            leads = self._expectations.leads(expected, scores).tolist()
            for n, is_met, lead in zip(fit, holds, leads, strict=True):
                at, edits = tries[n]
                searches[at].leads[edits] = lead
                if not is_met:
                    flips[at].append(edits)
        for search, (_, are_all), own in zip(searches, options, flips, strict=True):
            own.sort(key=lambda edits: (search.characters(edits), search.leads[edits]))
            is_flipped = any(self._confirm(search, edits, budget) for edits in own)
            if are_all and not is_flipped and search.complete_to == size - 1:
                search.complete_to = size

    def _confirm(self, search: _Search, edits: Edits, budget: Budget) -> bool:
        """Runs each text alone, as padding can tip a near tie. Then drops needless edits."""
        expected = np.array([search.expected])
        before, after = (self._scores([search.edited(own)], budget) for own in ((), edits))
        was_met, is_met = (self._expectations.are_met(expected, own)[0] for own in (before, after))
        if is_met or not was_met:
            return False
        search.flip, last = edits, texts_of(search.text)[-1]
        search.case = Flip(
            texts=texts_of(search.edited(edits)),
            expected=self._expectations.classes[search.expected],
            category=" + ".join(sorted({edit.kind for edit in edits})),
            labelled_by=RULE,
            original=last,
            edits=[(last[edit.start : edit.end], edit.new) for edit in edits],
            is_smallest=search.complete_to >= len(edits) - 1,
            **answers_of(self._model, after)[0],
        )
        for fewer in combinations(edits, len(edits) - 1):
            if fewer and fewer not in search.leads and self._confirm(search, fewer, budget):
                break
        return True

    def _scores(self, texts: Sequence[Text], budget: Budget) -> Floats:
        parts = []
        for part in growing_parts(len(texts), 16, 4096, _SECONDS_A_STEP):
            budget.check()
            parts.append(self._model.scores(texts[part]))
            self._queries += len(parts[-1])
        return stacked(parts)

    def _outcome(
        self, done: list[_Search], rows: int, skipped: Counter[str], stop: StopReason
    ) -> Outcome[Flips]:
        done = sorted(done, key=lambda search: (len(search.flip), search.characters(search.flip)))
        cases = [search.case for search in done if search.case]
        summary = Flips(
            rows=rows,
            max_edits=self._most,
            flipped=Share.counted(len(cases), len(done)),
            by_size=Counter(str(len(case.edits)) for case in cases),
            by_category=dict(Counter(str(case.category) for case in cases).most_common()),
            withstood_all=sum(search.complete_to == self._most for search in done),
            queries=self._queries,
            failed=len(cases),
            failures=cases[:MOST_SHOWN],
            skipped=skipped,
            stop_reason=stop,
        )
        return Outcome(summary, cases, stop_reason=stop)
