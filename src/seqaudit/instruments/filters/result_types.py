"""What is found out about filters.

An activation is the sum of the slots and the bias, before the network's activation function.
"""

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import Interval


class Ngram(Record):
    words: tuple[str | None, ...]
    """Null where the window lies beyond the text."""
    slots: tuple[float, ...]
    """What each word adds to the activation."""
    activation: float
    count: int
    """The texts in which it wins; for a negative n-gram and its partner, its occurrences."""
    ranks: tuple[int, ...]
    """Of each word among all words in its slot, the best being 1."""


class Slot(Record):
    """The words of the vocabulary that score highest and lowest at one place of a filter."""

    best: tuple[tuple[str, float], ...]
    worst: tuple[tuple[str, float], ...]


class Passing(Record):
    """The texts whose winning n-gram reaches a threshold."""

    texts: int
    coverage: float
    purity: float | None
    """The share of them that the model puts in the filter's class."""
    interval: Interval
    baseline: float
    """The same share among all texts."""


class Family(Record):
    """Passing n-grams with like slot activations."""

    share: float
    """Of all that pass."""
    slots: tuple[float, ...]
    purity: float
    top: tuple[Ngram, ...]


class Negative(Record):
    """Words that hold n-grams under the threshold, with the clearest case."""

    changed: tuple[int, ...]
    """The slots in which `ngram` differs from `partner`, which passes."""
    ngram: Ngram
    partner: Ngram
    ngrams: int
    """How many different n-grams these words hold down in these slots."""


class Filter(Record):
    index: int
    width: int
    bias: float
    label: str
    """The class that it speaks for."""
    weight: float
    """By how much its class's logit rises above the others' mean, for each unit of it."""
    consistency: float
    """The share of texts in which it pushes that class most. Always 1 in a linear head."""
    fires: float
    """The share of texts in which it gives the head anything."""
    threshold: float | None
    """Null if no activation is pure enough in more than five texts."""
    fitted: Passing | None
    held_out: Passing | None
    best_possible: Ngram
    top: tuple[Ngram, ...]
    slots: tuple[Slot, ...]
    families: tuple[Family, ...]
    negatives: tuple[Negative, ...]
    negative_ngrams: int
    """How many different ones occur."""


class Dropping(Record):
    """The model on held-out texts, without the n-grams under the thresholds of one purity."""

    purity: float
    dropped: float
    """The share of the winning n-grams that would have reached the head."""
    agreement: float
    """The share of predictions that stay as they were."""
    random_agreement: float
    """The same, if each filter drops as many n-grams at random."""
    accuracy: float | None = None
    random_accuracy: float | None = None
    change: float | None = None
    """In accuracy. Its interval comes from the texts gained and lost."""
    change_interval: Interval | None = None


class Reason(Record):
    """One filter's winning n-gram in a text."""

    filter: int
    label: str
    start: int
    """Its first word's place in the text; negative if it begins before the text."""
    ngram: Ngram
    passes: bool
    contribution: float
    """To the margin. Negative if it speaks for the runner-up."""


class Explanation(Record):
    """`margin` = `base` + the contributions + `unexplained`."""

    words: tuple[str, ...]
    predicted: str
    runner_up: str
    expected: str | None
    margin: float
    base: float
    """The margin if no filter gave anything."""
    unexplained: float
    shares: tuple[float, ...]
    """Each word's part of the contributions, by its slot activations."""
    reasons: tuple[Reason, ...]


class TextCounts(Record):
    fitted: int
    held_out: int
    searched_for_negatives: int
    """In how many of the fitted texts negative n-grams were sought, at the least."""


class Summary(Record):
    """How many filters there are of each kind."""

    filters: int
    with_threshold: int
    trivial: int
    """Those whose class the model gives so often that any threshold is pure enough."""
    clustered: int
    with_several_families: int
    with_negatives: int
    best_possible_seen: int
    """Those whose best possible n-gram wins in some text."""
    best_seen_share: float | None
    """The mean share of the best possible activation that the best n-gram seen reaches."""
    slot_error: float
    """The most by which a winner's slots and bias differ from the forward pass's value."""


class Accuracy(Record):
    accuracy: float
    interval: Interval
    baseline: float
    """What always answering the commonest class scores."""


class FilterFindings(Record):
    """Every filter of one network."""

    stop_reason: StopReason
    """`settled`, or `interrupted` if Ctrl-C left filters undone."""
    purity: float
    """The purity that the thresholds reach."""
    texts: TextCounts
    """On how many texts the thresholds were fitted and checked."""
    summary: Summary
    """How many filters have a threshold, families and negative n-grams."""
    accuracy: Accuracy | None
    """On the held-out texts. Null if they have no labels."""
    dropping: tuple[Dropping, ...]
    """For each of several purities, the cost of dropping the n-grams under its thresholds."""
    no_cost: Dropping | None
    """The row that drops most while accuracy holds; with no labels, while every answer does."""
    filters: tuple[Filter, ...]
    """Each filter's class, threshold, strongest n-grams, families and negative n-grams."""
    explanations: tuple[Explanation, ...]
    """Predictions, each as the n-grams that the filters picked."""
    separator: str
    """What stands between the words of a text."""
