"""A recurrent network's logits under every combination of its conventions that are still open."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch

from seqaudit.core.words import Floats, Words
from seqaudit.models.compute.head import ACTIVATIONS, Dense, apply_head
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS, Conventions
from seqaudit.models.conventions.settling.choices import NUMBER_OFFSETS, Choice, Readings, choices
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.recurrent.assembly import (
    assemble_head,
    build_body,
    fitting_layouts,
    folded_readout,
    takes_numbers,
)
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.layout import Layout


def recurrent_readings(tensors: Tensors, card: ModelCard) -> Readings:
    """The recurrent layers run once for all the heads that could read them."""
    conventions = replace(card.conventions, unknown=ZEROS)  # so that the row of zeros is there
    layouts = fitting_layouts(tensors, card, trust_names=False)
    networks = []
    for layout in layouts:
        is_open = len(layouts) > 1 or layout.is_doubtful or layout.by_hand
        named = {"order": layout.order} if is_open else {}
        heads = list(_heads(tensors, layout, conventions))
        for body in _bodies(layout, card):
            weights = build_body(tensors, layout, replace(conventions, **body), card.vocabulary)
            networks.append((named | body, OrdinaryForward(weights, []), heads))

    def readings(tokens: Words) -> Iterator[tuple[Choice, Floats]]:
        for body, forward, heads in networks:
            batches, traces = zip(*forward.traces(tokens), strict=True)
            in_order = np.argsort(np.concatenate(batches))
            features = {}
            for choice, head in heads:
                if (readout := folded_readout(choice["readout"])) not in features:
                    features[readout] = torch.cat([each.read(readout) for each in traces])[in_order]
                yield body | choice, apply_head(head, features[readout]).numpy()

    return readings


def _bodies(layout: Layout, card: ModelCard) -> list[Choice]:
    options: dict[str, Iterable[Any]] = {}
    if len(layout.cells) > 1:
        options["cell"] = layout.cells
    if layout.embedding is not None:
        options["embedding_scale"] = [1.0, math.sqrt(layout.layers[0][0].inputs)]
    if takes_numbers(layout, card.vocabulary):
        options["number_offset"] = NUMBER_OFFSETS
    return [choice for choice in choices(card.conventions, options) if choice.get("cell", True)]


def _heads(
    tensors: Tensors, layout: Layout, conventions: Conventions
) -> Iterator[tuple[Choice, tuple[Dense, ...]]]:
    options: dict[str, Iterable[Any]] = {
        "readout": [readout for readout, _ in layout.readouts],
        "state_activation": [] if layout.is_joined else ["none", "relu", "tanh"],
    }
    both_ways, gaps = len(layout.layers[0]) == 2, len(layout.head) - 1
    if both_ways:
        options["directions"] = [directions for _, directions in layout.readouts]
    if gaps:
        mixed = product(["relu", "tanh", "none"], repeat=gaps) if 1 < gaps <= 3 else []
        unlike = [names for names in mixed if len(set(names)) > 1]
        options["head_activation"] = [*((name,) for name in ACTIVATIONS), *unlike]
    # One sigmoid output is simply a probability.
    if len(tensors[layout.head[-1][0]]) > 1 and conventions.basis("output_activation") != "given":
        options["output_activation"] = ["none", "sigmoid"]
    for choice in choices(conventions, options):
        readout = layout.meaning_of(choice["readout"])
        fits = len(choice.get("head_activation", "-")) in (1, gaps)
        if fits and (readout, choice.get("directions", "concat")) in layout.readouts:
            yield choice, assemble_head(tensors, layout, replace(conventions, **choice))
