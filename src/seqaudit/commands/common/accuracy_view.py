"""A classifier's accuracy on labelled data, in a sentence and in tables."""

from collections.abc import Mapping

from seqaudit.instruments.prediction.outcome import Accuracy, TextOrPair
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Inline, Span, Table
from seqaudit.reporting.shares import share_cell

_SHOWN_CHARACTERS = 70


def accuracy_sentence(accuracy: Accuracy, unit: str = "label", subject: str = "It") -> str:
    return (
        f"{subject} gets {phrases.percent(accuracy.share)} of "
        f"{phrases.count(accuracy.of, unit)} right (95% interval: "
        f"{phrases.interval(accuracy.interval)}), where always giving the commonest would "
        f"get {phrases.percent(accuracy.majority)}."
    )


def label_blocks(accuracy: Accuracy | None, answers: Mapping[str, int]) -> list[Block]:
    """The data's labels with the accuracy on each, or else how often each answer was given."""
    rows: list[list[Inline]]
    if accuracy:
        labels = accuracy.by_label.items()
        rows = [[label, f"{found.of:,}", share_cell(found)] for label, found in labels]
        return [Table(["In the data", "Count", "Right (95% interval)"], rows)]
    given = sorted(answers.items(), key=lambda item: -item[1])
    return [Table(["Answer", "Times given"], [[label, f"{n:,}"] for label, n in given if n][:100])]


def confusion_blocks(accuracy: Accuracy | None) -> list[Block]:
    rows: list[list[Inline]] = [
        [each.expected, each.label, f"{each.count:,}", Span(shortened(each.example))]
        for each in (accuracy.confusions if accuracy else ())
    ]
    return [Table(["In the data", "Answer", "Count", "First in"], rows, 5)] if rows else []


def shortened(text: TextOrPair, most: int = _SHOWN_CHARACTERS) -> str:
    whole = text if isinstance(text, str) else " | ".join(text)
    return whole if len(whole) <= most else f"{whole[: most - 1]}…"
