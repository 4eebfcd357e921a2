"""What is found out about filters. `dataclasses.asdict` of each record is JSON data.

An activation is the sum of the slots and the bias, before the network's activation function.
"""

from dataclasses import dataclass

Interval = tuple[float, float]


@dataclass(frozen=True)
class Ngram:
    """Attributes:
    words: None where the window lies beyond the text.
    count: The texts in which it wins; for a negative n-gram and its partner, its occurrences.
    ranks: Of each word among all words in its slot, the best being 1.
    """

    words: tuple[str | None, ...]
    slots: tuple[float, ...]
    activation: float
    count: int
    ranks: tuple[int, ...]


@dataclass(frozen=True)
class Slot:
    best: tuple[tuple[str, float], ...]
    worst: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Passing:
    """The texts whose winning n-gram reaches a threshold.

    Attributes:
        purity: The share of them that the model puts in the filter's class.
        baseline: The same share among all texts.
    """

    texts: int
    coverage: float
    purity: float | None
    interval: Interval
    baseline: float


@dataclass(frozen=True)
class Family:
    """Passing n-grams with like slot activations. `share` is of all that pass."""

    share: float
    slots: tuple[float, ...]
    purity: float
    top: tuple[Ngram, ...]


@dataclass(frozen=True)
class Negative:
    """Words that hold n-grams under the threshold, with the clearest case.

    Attributes:
        changed: The slots in which `ngram` differs from `partner`, which passes.
        ngrams: How many different n-grams these words hold down in these slots.
    """

    changed: tuple[int, ...]
    ngram: Ngram
    partner: Ngram
    ngrams: int


@dataclass(frozen=True)
class Filter:
    """Attributes:
    weight: By how much its class's logit rises above the others' mean, for each unit of it.
    consistency: The share of texts in which it pushes that class most. Always 1 in a linear head.
    fires: The share of texts in which it gives the head anything.
    threshold: None if no activation is pure enough in more than five texts.
    negative_ngrams: How many different ones occur.
    """

    index: int
    width: int
    bias: float
    label: str
    weight: float
    consistency: float
    fires: float
    threshold: float | None
    fitted: Passing | None
    held_out: Passing | None
    best_possible: Ngram
    top: tuple[Ngram, ...]
    slots: tuple[Slot, ...]
    families: tuple[Family, ...]
    negatives: tuple[Negative, ...]
    negative_ngrams: int


@dataclass(frozen=True)
class Dropping:
    """The model on held-out texts, without the n-grams under the thresholds of one purity.

    Attributes:
        dropped: The share of the winning n-grams that would have reached the head.
        agreement: The share of predictions that stay as they were.
        change: In accuracy, whose interval comes from the texts gained and lost.
        random_agreement, random_accuracy: If each filter drops as many n-grams at random.
    """

    purity: float
    dropped: float
    agreement: float
    random_agreement: float
    accuracy: float | None
    random_accuracy: float | None
    change: float | None
    change_interval: Interval | None


@dataclass(frozen=True)
class Reason:
    """One filter's winning n-gram in a text.

    Attributes:
        start: Its first word's place in the text; negative if it begins before the text.
        contribution: To the margin. Negative if it speaks for the runner-up.
    """

    filter: int
    label: str
    start: int
    ngram: Ngram
    passes: bool
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """`margin` = `base` + the contributions + `unexplained`.

    Attributes:
        base: The margin if no filter gave anything.
        shares: Each word's part of the contributions, by its slot activations.
    """

    words: tuple[str, ...]
    predicted: str
    runner_up: str
    expected: str | None
    margin: float
    base: float
    unexplained: float
    shares: tuple[float, ...]
    reasons: tuple[Reason, ...]
