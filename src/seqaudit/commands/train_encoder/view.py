"""The view of `train` when it made a sentence encoder."""

from typing import Any

from seqaudit.commands.common.dict_provenance import provenance_sections
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, ORANGE, Chart
from seqaudit.reporting.document import Block, Bullets, Document, Figure, Listing, Section

_NAMES = {
    "cbow": "word vectors to average (CBOW)",
    "autoencoder": "an LSTM auto-encoder",
    "skip-thought": "a skip-thought encoder",
}
_ENDINGS = {
    "limit": "",
    "settled": ", until the tuning loss stopped falling",
    "budget": ", until the budget was spent",
    "interrupted": ", until interrupted",
}


def document(result: dict[str, Any]) -> Document:
    encoder, history, test = result["encoder"], result["history"], result["test"]
    conclusion = (
        f"Trained {_NAMES[encoder['kind']]} of size {encoder['size']} for "
        f"{phrases.count(len(history), 'epoch')}{_ENDINGS[result['stop_reason']]}."
    )
    if test:
        conclusion += (
            f" On test sentences its decoder's perplexity is {test['perplexity']:,.1f}, against "
            f"{test['mismatched_perplexity']:,.1f} when given another sentence's vector."
        )
    if "bleu" in test:
        conclusion += f" It rebuilds them with a BLEU of {test['bleu']:.1f}."
    counts = result["sentences"]
    notes = [
        f"{counts['train']:,} sentences to train on, {counts['dev']:,} to tune on, "
        f"{counts['test']:,} to test on; a vocabulary of {encoder['words']:,}.",
        *(f"Left out: {reason}, {count:,}." for reason, count in result["skipped"].items()),
        *result["notes"],
    ]

    def paint(canvas: Any) -> None:
        axes, epochs = canvas.subplots(), [row["epoch"] for row in history]
        for key, label, colour in (
            ("train_loss", "Training", BLUE),
            ("dev_loss", "Tuning", ORANGE),
        ):
            axes.plot(epochs, [row[key] for row in history], "o-", color=colour, label=label)
        axes.set(xlabel="Epoch", ylabel="Loss for each word (nats)")
        axes.legend()

    curve: list[Block] = (
        [Figure(lambda: Chart(paint))] if history and "dev_loss" in history[0] else []
    )
    sections = [
        Section("Training", [*curve, Bullets(notes)]),
        Section("Next", [Listing("seqaudit probe FOLDER --data TEXT --task length content order")]),
        *provenance_sections(result),
    ]
    return Document(f"seqaudit train: {encoder['kind']}", conclusion, "neutral", sections)
