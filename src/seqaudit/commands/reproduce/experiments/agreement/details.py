from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.core.shares import Share

Groups = Mapping[str, Share]


class Errors(Record):
    """Those of one training objective, in all and by groups of items."""

    all: Share
    distance: Groups
    last_noun: Groups
    attractors: Groups
    relative_clause: Groups
    compound: Groups
    noun_like_verb: Groups
    intervening: Groups
    last_attracts: Groups
    subset: Share | None = None
    """On the subset of the paper's own items."""
    subset_attractors: Mapping[str, Share] = {}

    def by(self, breakdown: str) -> Groups:
        return getattr(self, breakdown)


class Embeddings(Record):
    """The first two principal components of the nouns' embeddings."""

    nouns: int
    separation: float
    """The chance that the first component orders a singular and a plural alike."""
    variance: Sequence[float]
    points: Sequence[tuple[str, bool, float, float]]
    """A noun, whether it is plural, and its two components."""


class Template(Record):
    """`unit` and `plural` are means by N's number, M's number and word."""

    words: Sequence[str]
    unit: Sequence[Sequence[Sequence[float]]]
    plural: Sequence[Sequence[Sequence[float]]]
    gap: Sequence[float]
    """How far the unit keeps N's two numbers apart, by word."""
    errors: int
    prefixes: int


class Traces(Record):
    unit: int
    nouns: Sequence[str]
    templates: Mapping[str, Template]


class Insides(Record):
    embeddings: Embeddings | None
    traces: Traces | None


class Enriched(Record):
    """After training on part of the subset too."""

    training_items: int
    networks: Mapping[str, Groups]
    """Each network's errors on the treebank, and on the subset by number of attractors."""


class Details(Record):
    items: int
    training_items: int
    majority_error: Share
    objectives: Mapping[str, Errors] = {}
    insides: Mapping[str, Insides] = {}
    enriched: Enriched | None = None
