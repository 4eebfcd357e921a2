"""What is measured of an extracted rule."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.core.shares import Interval
from seqaudit.core.words import Label

FEW_WORDS = 100
"""On fewer fresh words than this, fidelity says little."""

_FITS_FROM = 0.98


class LabelFidelity(Record):
    """Agreement on the words, or for a tagger the positions, that the model gives one label."""

    label: Label
    words: int
    agreement: float | None
    """Null if there are none."""
    interval: Interval


class Census(Record):
    """Agreement on every word of a small domain."""

    words: int
    agreeing: int


class Fidelity(Record):
    """Agreement between a rule and the model, on words that played no part in learning."""

    accepted: float | None
    """On the words that the model accepts."""
    rejected: float | None
    """On the words that the model rejects."""
    balanced: float | None
    """The mean over the model's labels."""
    words: int
    positions: Annotated[int | None, OMITTED_IF_NONE] = None
    """For a tagger, how many positions those words have."""
    interval: Interval
    """Of `balanced`: the mean of the labels' own 95% bounds, which is on the wide side."""
    baseline: float | None
    """What one answer for all words would score."""
    by_label: Sequence[LabelFidelity]
    origins: Mapping[str, int]
    """How many words came from each source."""
    longest: int
    whole_domain: Annotated[Census | None, OMITTED_IF_NONE] = None

    @property
    def overall(self) -> float:
        """Agreement whatever the label."""
        agreeing = sum(row.words * (row.agreement or 0) for row in self.by_label)
        return round(agreeing) / sum(row.words for row in self.by_label)

    @property
    def fits(self) -> bool:
        """Whether a rule with this fidelity can be said to describe the model."""
        if whole := self.whole_domain:
            if whole.agreeing < _FITS_FROM * whole.words:
                return False
            if self.words < FEW_WORDS:
                return True
        if self.balanced is None:
            return False
        if self.balanced >= _FITS_FROM:
            return True
        # In a language as thin as 1*, learning uses up the ordinary accepted words. The few that
        # are left are largely exceptions, so they alone must not make the rule a misfit.
        worst = min(row.agreement for row in self.by_label if row.agreement is not None)
        return self.overall >= 0.995 and worst >= 0.75


class LongWordFidelity(Record):
    """Of a counter machine, on much longer words than it was learned from."""

    longest: int
    words: int
    balanced: float


class StateMap(Record):
    """A network's hidden states along their first two principal components."""

    points: list[list[float]]
    states: list[int]
    """The automaton's state for each point."""
    explained: list[float]
    """The share of the variance along each component."""
    path: list[list[float]]
    """Where the network is after the prefixes of one further word."""


class Scores(Record):
    """How well a probabilistic automaton predicts as the model does: means over prefixes."""

    words: int
    prefixes: int
    states: int
    wer: float
    """The share of prefixes where the two differ on the likeliest next symbol."""
    wer_interval: Interval
    """95%, allowing for prefixes of one word being alike."""
    ndcg: float
    """The model's probabilities of the automaton's top five, discounted by rank, over the same for
    the model's own top five."""
    divergence: float
    """Kullback-Leibler, of the automaton from the model, in nats."""


class Departure(Record):
    """A prefix after which a language model and its automaton expect different symbols."""

    word: tuple[str, ...]
    model: str
    """The model's likeliest next symbol."""
    expected: str
    """The automaton's."""
    margin: float
    """The logit by which the model prefers its own to the automaton's."""
    state: int | None
    """Null for a weighted automaton, which is in no one state."""
