"""The kind `same_as`: another release must give the same answers."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.ties import NEAR_TIE
from seqaudit.core.words import Ints
from seqaudit.data.properties import Property
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.extraction.search.positions import telling
from seqaudit.instruments.properties.answers import answers_to, encoded, position_of
from seqaudit.instruments.properties.on_rows import RowsClaim, Tried
from seqaudit.instruments.properties.result_types import PropertyFault, Skip
from seqaudit.instruments.rows import TypedExamples
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tagger import Tagger


class ReleaseClaim(RowsClaim):
    """Its cases are the rows, each with the other release's answer.

    Each model reads a text in its own way. Taggers must agree at every symbol.
    """

    kind = "same_as"

    def __init__(
        self,
        entry: Property,
        of: int | None,
        domain: Domain,
        examples: TypedExamples,
        other: Oracle,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(entry, of, domain, examples)
        self.other = other
        self.notes = notes
        self.measured_on = "rows of the data"
        if of is not None:
            self.measured_on += f" that the model calls {examples.reader.label_names[of]}"

    def attempt(
        self, oracle: Oracle, texts: Sequence[str], afresh: bool = False
    ) -> list[Tried | Skip]:
        model, other = oracle.model, self.other.with_budget(oracle.budget)
        typed = [self.examples.reader.split(text) for text in texts]
        ours = encoded(model, typed)
        theirs = encoded(other.model, [other.model.split(text) for text in texts])
        is_readable = ours.is_readable & theirs.is_readable
        if is_tagger := isinstance(model, Tagger):
            is_readable &= ours.words.lengths == theirs.words.lengths
        if isinstance(other.model, Tagger) and other.model.longest is not None:
            is_readable &= theirs.words.lengths <= other.model.longest
        results: list[Tried | Skip] = ["outside" if x else "unreadable" for x in is_readable]

        rows = np.flatnonzero(is_readable & self.domain.contains(ours.words))
        answers, margins = answers_to(oracle, ours.words[rows], afresh)
        others, leads = answers_to(other, theirs.words[rows], afresh)
        expected = counterparts(other.model, model)[others]
        lengths = ours.words.lengths[rows] if is_tagger else np.ones_like(rows)
        entries = telling(answers != expected, margins, lengths)
        positions = entries - (lengths.cumsum() - lengths)
        names, other_names = model.label_names, other.model.label_names
        for at, n, position in zip(rows.tolist(), entries, positions.tolist(), strict=True):
            fault = None
            if self.of is not None and answers[n] != self.of:
                results[at] = "other label"
                continue
            if answers[n] != expected[n]:
                fault = PropertyFault(
                    word=typed[at],
                    text=texts[at],
                    position=position if is_tagger else None,
                    model=names[answers[n]],
                    expected=names[expected[n]] if expected[n] >= 0 else other_names[others[n]],
                    margin=round(float(margins[n]), 6),
                    near_tie=min(margins[n], leads[n]) < NEAR_TIE,
                )
            results[at] = Tried(ours.words.code(at), int(expected[n]), fault)
        return results


def counterparts(other: Classifier, model: Classifier) -> Ints:
    """For each label of the other, its position among the model's. Negative if it has none."""
    if _go_by_order(other, model):
        return np.arange(len(other.labels))
    own = {name: at for at, name in enumerate(model.label_names)}
    found = np.array([own[x] if x in own else position_of(model, x) for x in other.label_names])
    if other.is_acceptor and model.is_acceptor and (found >= 0).sum() == 1:
        found[found < 0] = 1 - found.max()  # of two classes, one that is matched settles the other
    return found


def _go_by_order(other: Classifier, model: Classifier) -> bool:
    """Only where one of them has no names for its classes is there nothing else to go by."""
    return len(other.labels) == len(model.labels) and _is_nameless(other) != _is_nameless(model)


def _is_nameless(model: Classifier) -> bool:
    return model.label_names == tuple(map(str, range(len(model.labels))))
