"""A convolutional network's logits under every combination of its conventions that are open."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from seqaudit.core.words import Floats, Words
from seqaudit.models.compute.head import ACTIVATIONS
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import CONV_PADDINGS
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.conventions.settling.choices import Choice, Readings, choices
from seqaudit.models.convolution.assembly import assemble, assemble_head, fitted
from seqaudit.models.convolution.layout import Layout, find_layouts
from seqaudit.models.convolution.weights import zeros_around
from seqaudit.models.formats.tensors import Tensors


def convolution_readings(tensors: Tensors, card: ModelCard) -> Readings:
    """The convolutions run once for all the orders and heads that could read them."""
    layouts = find_layouts(tensors, card, checked=True)
    card = fitted(card, tensors, layouts[0])
    conventions = card.conventions
    plain = assemble(tensors, layouts[0], card)
    options: dict[str, Iterable[Any]] = {"conv_padding": _paddings([b.width for b in plain.banks])}
    if layouts[0].embeddings:
        options["embedding_scale"] = [1.0, math.sqrt(plain.embedding.shape[1])]
    by_input = {layout.embeddings: layout for layout in layouts}
    networks = []
    for body, first in product(choices(conventions, options), by_input.values()):
        weights = assemble(tensors, first, replace(card, conventions=replace(conventions, **body)))
        heads = [
            (layout, choice, assemble_head(tensors, layout, replace(conventions, **choice)))
            for layout in layouts
            if layout.embeddings == first.embeddings
            for choice in choices(conventions, _head_options(layout))
        ]
        # The tokens come framed. The padding token is kept, to fill up a text that is too short.
        unframed = replace(weights, framing=Framing(pad=weights.framing.pad))
        networks.append((body, first, unframed, heads))

    def readings(tokens: Words) -> Iterator[tuple[Choice, Floats]]:
        for body, first, weights, heads in networks:
            ends = np.cumsum([len(bank) for bank in weights.banks])
            values = np.split(weights.maxima(weights.padded(tokens)), ends[:-1], 1)
            by_bank = dict(zip(first.convolutions, values, strict=True))
            for layout, choice, head in heads:
                reader = replace(weights, activation=choice["state_activation"], head=head)
                logits = reader.logits(np.hstack([by_bank[bank] for bank in layout.convolutions]))
                yield {"order": layout.order} | body | choice, logits

    return readings


def _paddings(widths: list[int]) -> list[str]:
    """One name for each that these widths can tell apart."""
    names = [*CONV_PADDINGS, *map(str, range(1, min(max(widths), 8) + 1))]
    by_effect = {tuple(zeros_around(name, w) for w in widths): name for name in reversed(names)}
    return [name for name in names if name in by_effect.values()]


def _head_options(layout: Layout) -> dict[str, Iterable[Any]]:
    options: dict[str, Iterable[Any]] = {"state_activation": list(ACTIVATIONS)}
    if len(layout.head) > 1:
        options["head_activation"] = [(name,) for name in ACTIVATIONS]
    return options
