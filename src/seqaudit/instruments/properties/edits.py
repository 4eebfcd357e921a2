"""The kind `replace`: an edit must not change the answer."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqaudit.core.budget import OutOfTime
from seqaudit.core.ties import NEAR_TIE
from seqaudit.data.properties import Property
from seqaudit.data.replacing import replaced
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.properties.answers import answers_to, encoded
from seqaudit.instruments.properties.on_rows import RowsClaim, Tried
from seqaudit.instruments.properties.result_types import PropertyFault, Skip
from seqaudit.instruments.rows import TypedExamples


class EditClaim(RowsClaim):
    """Its cases are the edited rows, each with the label that the model gives before the edit."""

    kind = "replace"

    def __init__(
        self,
        entry: Property,
        of: int | None,
        domain: Domain,
        examples: TypedExamples,
        edited: Mapping[str, str],
    ) -> None:
        """`edited` has each text of the data after the edit."""
        super().__init__(entry, of, domain, examples)
        self._edited = dict(edited)
        self.measured_on = "rows of the data that the edit changes"
        if of is not None:
            self.measured_on += (
                f", among those that the model calls {examples.reader.label_names[of]}"
            )

    def attempt(
        self, oracle: Oracle, texts: Sequence[str], afresh: bool = False
    ) -> list[Tried | Skip]:
        model, split = oracle.model, self.examples.reader.split
        edited = self._edit(texts, oracle.budget.left)
        typed = [split(text) for text in edited]
        before, after = encoded(model, [split(text) for text in texts]), encoded(model, typed)
        is_inside = self.domain.contains(before.words) & self.domain.contains(after.words)
        results: list[Tried | Skip] = ["other label"] * len(texts)
        asked = []
        for at, text in enumerate(texts):
            if edited[at] == text:
                results[at] = "unchanged"
            elif not (before.is_readable[at] and after.is_readable[at]):
                results[at] = "unreadable"
            elif not is_inside[at]:
                results[at] = "outside"
            else:
                asked.append(at)

        rows = np.array(asked, np.int64)
        expected, leads = answers_to(oracle, before.words[rows], afresh)
        if self.of is not None:
            rows, expected, leads = (each[expected == self.of] for each in (rows, expected, leads))
        answers, margins = answers_to(oracle, after.words[rows], afresh)
        names = model.label_names
        for n, at in enumerate(rows.tolist()):
            fault = None
            if answers[n] != expected[n]:
                fault = PropertyFault(
                    word=typed[at],
                    text=edited[at],
                    before=texts[at],
                    model=names[answers[n]],
                    expected=names[expected[n]],
                    margin=round(float(margins[n]), 6),
                    near_tie=min(margins[n], leads[n]) < NEAR_TIE,
                )
            results[at] = Tried(after.words.code(at), int(expected[n]), fault)
        return results

    def _edit(self, texts: Sequence[str], seconds: float) -> list[str]:
        """Only shrinking brings texts that were not edited when the property was opened."""
        if new := [text for text in texts if text not in self._edited]:
            assert self.entry.replace is not None
            try:
                self._edited.update(
                    zip(new, replaced(self.entry.replace, new, seconds), strict=True)
                )
            except TimeoutError:
                raise OutOfTime from None
        return [self._edited[text] for text in texts]
