"""What `probe` opens before it encodes anything: the models, their layers, and the text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from seqaudit.commands.common.language_options import uses_characters
from seqaudit.commands.probe.options import Options
from seqaudit.core.errors import InputError, listing
from seqaudit.data.corpus import Corpus
from seqaudit.instruments.probing.splits import Text, split_text
from seqaudit.instruments.probing.text_tasks import Bins
from seqaudit.models.capabilities.encoder import Encoder, Layer, Pooling
from seqaudit.models.capabilities.model import Model

LayerChoice = Layer | Iterable[Layer] | None

_MOST_BINS = 1000


@dataclass(frozen=True)
class Inputs:
    """Attributes:
    models: Each one's name, its encoder, and the layers to probe.
    text: The sentences that all of them can read.
    """

    models: list[tuple[str, Encoder, list[Layer]]]
    text: Text
    notes: list[str]


def open_inputs(opened: Sequence[Model], corpus: Corpus, options: Options) -> Inputs:
    notes, needs_words = list(corpus.notes), any(model.reads_words for model in opened)
    if uses_characters(corpus, options.tokens, needs_words, notes):
        corpus = corpus.as_characters()
    text = split_text(corpus, options.seed, options.sample)
    pooling = Pooling(options.pooling, options.pieces)
    models: list[tuple[str, Encoder, list[Layer]]] = []
    for number, model in enumerate(opened, 1):
        encoder = model.encoder(pooling, corpus.sentences, options.device)
        name = encoder.description.source
        if any(name == other for other, _, _ in models):
            name += f" ({number})"
        models.append((name, encoder, chosen_layers(options.layers, encoder, name)))
        text = _readable_by(encoder, name, text, notes)
    return Inputs(models, text, notes)


def parse_bins(bins: int | Iterable[object]) -> Bins:
    parts = re.split(r"[,\s]+", bins.strip()) if isinstance(bins, str) else bins
    texts = [str(part) for part in ([parts] if isinstance(parts, int) else parts)]
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 9]
    if len(numbers) != len(texts) or max(numbers, default=0) < 2:
        raise InputError(
            f"--bins is {bins!r}. Give a number of bins, 2 or more, or each bin's shortest length, "
            "as in 5,9,13."
        )
    return numbers if numbers[1:] else min(numbers[0], _MOST_BINS)


def chosen_layers(choice: LayerChoice, encoder: Encoder, name: str) -> list[Layer]:
    """Names, numbers, ranges such as 2-4, and negative numbers, which count from the top."""
    if choice is None:
        return list(encoder.layers)
    parts = str(choice).split(",") if isinstance(choice, str | int) else list(map(str, choice))
    known = {str(layer): layer for layer in encoder.layers}
    known |= {str(-n): layer for n, layer in enumerate(reversed(encoder.layers), 1)}
    wanted: list[str] = []
    for part in map(str.strip, parts):
        span = None if part in known else re.fullmatch(r"(\d{1,4})-(\d{1,4})", part)
        if span and int(span[1]) <= int(span[2]):
            wanted += map(str, range(int(span[1]), int(span[2]) + 1))
        else:
            wanted.append(part)
    if missing := [part for part in wanted or [""] if part not in known]:
        raise InputError(
            f"{name} has no layer {missing[0]!r}. Its layers are {listing(encoder.layers, 100)}."
        )
    return [layer for layer in encoder.layers if layer in {known[part] for part in wanted}]


def _readable_by(encoder: Encoder, name: str, text: Text, notes: list[str]) -> Text:
    """No sentence is cut to fit. It is left out, counted and named."""
    obstacles = encoder.obstacles(text.sentences)
    counts = Counter(why for why in obstacles if why)
    for why, count in counts.items():
        first = text.entries[obstacles.index(why)]
        where = f"{first.place} ({first.sentence.text[:40]!r}) {why}"
        if all(obstacles):
            raise InputError(f"{name} can read none of the sentences: {where}.")
        others = f", as were {count - 1:,} more like it" if count > 1 else ""
        notes.append(f"{where}, and was left out{others} ({name}).")
    return text.keeping([why is None for why in obstacles], f"sentences that {name} cannot read")
