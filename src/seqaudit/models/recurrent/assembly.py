"""From a state dict and a card to `RecurrentWeights`, by steps that gradients pass through.

Arrays give arrays, and tensors give tensors.
"""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.compute.arrays import (
    Array,
    as_tensor,
    identity,
    in_float32,
    is_tensor,
    joined,
    library_of,
    with_zeros,
    zeros,
)
from seqaudit.models.compute.head import Dense, Readout, build_head
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ALWAYS_STATED, Conventions
from seqaudit.models.conventions.vocabularies import WrongVocabulary
from seqaudit.models.formats.tensors import AS_PYTHON, MAX_ONE_HOT, Tensors, wrong_order
from seqaudit.models.recurrent.layout import Layout, find_layouts, no_recurrent_layer
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_DIRECTION_SHARES = {"sum": (1, 1), "mean": (0.5, 0.5), "forward": (1, 0), "backward": (0, 1)}


@dataclass(frozen=True, eq=False)
class StoredNetwork:
    """A state dict, with the keys, shapes and dtypes that it came with, and how to read it.

    Attributes:
        card: Lists every convention that applies to the layout.
    """

    tensors: Tensors
    layout: Layout
    card: ModelCard

    @classmethod
    def of(cls, tensors: Tensors, card: ModelCard) -> "StoredNetwork":
        layouts = fitting_layouts(tensors, card)
        conventions = card.conventions
        if len(layouts) > 1 or layouts[0].by_hand:
            conventions = conventions.completed("assumed", {"order": layouts[0].order})
        conventions = _completed(conventions, layouts[0])
        vocabulary = card.vocabulary.extended_to(layouts[0].rows(tensors))
        card = replace(card, vocabulary=vocabulary, conventions=conventions)
        return cls(tensors, layouts[0], card)

    def weights(self, tensors: Tensors | None = None) -> RecurrentWeights:
        """The network in float32, from its own tensors or from others of the same shapes."""
        tensors = self.tensors if tensors is None else tensors
        conventions = self.card.conventions
        head = assemble_head(tensors, self.layout, conventions)
        last = head[-1]
        is_acceptor = len(last.bias) <= 2 and self.card.task != "language-model"
        if is_acceptor and self.card.accepting_class == 0:
            turned = (-t if len(t) == 1 else t[[1, 0]] for t in (last.weight, last.bias))
            head = (*head[:-1], Dense(next(turned), next(turned)))
        return replace(
            build_body(tensors, self.layout, conventions, self.card.vocabulary),
            head=head,
            framing=conventions.framing(self.card.vocabulary),
            readout=folded_readout(conventions.readout),
        )


def fitting_layouts(tensors: Tensors, card: ModelCard, trust_names: bool = True) -> list[Layout]:
    """The layouts that agree with the card's vocabulary and its order of modules."""
    order = card.conventions.order
    layouts = find_layouts(tensors, card.conventions.ignore, trust_names and not order)
    ordered = [layout for layout in layouts if layout.order == order or not order]
    if not ordered:
        raise wrong_order(order, (layout.order for layout in layouts))
    sized = [
        each
        for each in ordered
        if card.vocabulary.fits(each.rows(tensors)) or takes_numbers(each, card.vocabulary)
    ]
    if not sized and ordered[0].has_unnamed_cell and not order:
        raise no_recurrent_layer(tensors)
    if not sized:
        raise _wrong_size(tensors, ordered[0], len(card.vocabulary))
    return sized


def takes_numbers(layout: Layout, vocabulary: Vocabulary) -> bool:
    """Whether each symbol goes in as one number, as bits do in many experiments."""
    return layout.embedding is None and layout.layers[0][0].inputs == 1 and bool(vocabulary.numbers)


def build_body(
    tensors: Tensors, layout: Layout, conventions: Conventions, vocabulary: Vocabulary
) -> RecurrentWeights:
    """The embedding and the recurrent layers, with no head yet."""
    like = tensors[layout.head[0][0]]
    if takes_numbers(layout, vocabulary):
        numbers = np.array(vocabulary.numbers, np.float32)[:, None] + conventions.number_offset
        embedding = library_of(like).asarray(numbers)
    elif layout.embedding is None:
        if layout.layers[0][0].inputs > MAX_ONE_HOT:
            raise InputError(f"One-hot input is limited to {MAX_ONE_HOT:,} symbols. {AS_PYTHON}")
        embedding = identity(layout.layers[0][0].inputs, like)
    else:
        embedding = in_float32(tensors[layout.embedding])
    if conventions.max_norm is not None:
        cut = as_tensor(embedding).renorm(2, 0, conventions.max_norm)  # rounded as torch rounds
        embedding = cut if is_tensor(like) else cut.numpy()
    if conventions.embedding_scale != 1:
        embedding = embedding * conventions.embedding_scale
    if conventions.reads_zeros:
        embedding = with_zeros(embedding, after=1)

    ways = [way for layer in layout.layers for way in layer]
    sizes = [way.hidden for way in ways], [way.units for way in ways]
    h0, c0 = (
        _cut(in_float32(tensors[name]).flatten() if name else zeros(sum(size), like), size)
        for name, size in zip(layout.initial, sizes, strict=True)
    )
    layers = []
    for way, h, c in zip(ways, h0, c0, strict=True):
        *stored, projection = way.matrices(tensors)
        w, u, b, d = map(in_float32, stored)
        cell = conventions.cell if conventions.cell in way.cells else None
        initial = (h, c) if way.cell == "lstm" else (h,)
        projection = None if projection is None else in_float32(projection)
        layers.append(RecurrentLayer(cell or way.cell, w, u, b, d, initial, projection))
    if layout.by_hand and layout.is_joined:
        head_weight = in_float32(tensors[layout.head[0][0]])
        layers = [_relaying(layers[0], *layout.by_hand.split(head_weight))]
    if len(layout.layers[0]) == 2:
        return RecurrentWeights(embedding, tuple(layers[::2]), (), tuple(layers[1::2]))
    return RecurrentWeights(embedding, tuple(layers), ())


def _cut(vector: Array, sizes: list[int]) -> list[Array]:
    return [vector[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _relaying(layer: RecurrentLayer, from_input: Array, from_state: Array) -> RecurrentLayer:
    """With a unit for each sum that the head takes over the input and the old state."""
    more = len(from_input)
    return RecurrentLayer(
        layer.cell,
        joined([layer.input_weight, from_input]),
        with_zeros(joined([layer.hidden_weight, from_state]), after=more, axis=1),
        with_zeros(layer.input_bias, after=more),
        with_zeros(layer.hidden_bias, after=more),
        (with_zeros(layer.initial[0], after=more),),
        relayed=more,
    )


def folded_readout(readout: Readout) -> Readout:
    """What the head reads of the assembled layers, where `joined` is part of the last state."""
    return "last" if readout == "joined" else readout


def assemble_head(tensors: Tensors, layout: Layout, conventions: Conventions) -> tuple[Dense, ...]:
    """The head with its outputs as they are stored, whichever of them accepts."""
    linears = [(tensors[weight], tensors[bias] if bias else None) for weight, bias in layout.head]
    if layout.is_joined:
        if conventions.state_activation != "none":
            raise InputError("--state-activation cannot be applied with --readout joined.")
        weight, bias = linears[0]
        relayed = identity(len(weight), weight)
        linears[0] = with_zeros(relayed, before=layout.layers[0][0].hidden, axis=1), bias
    head = build_head(linears, conventions.head_activation, conventions.output_activation)
    shares = _DIRECTION_SHARES.get(conventions.directions, (1,))
    if len(shares) == 1 and conventions.state_activation == "none":
        return head
    like, width = head[0].weight, head[0].weight.shape[1]
    merge = joined([share * identity(width, like) for share in shares], 1)
    return Dense(merge, zeros(width, like), conventions.state_activation), *head


def _completed(conventions: Conventions, layout: Layout) -> Conventions:
    """With a value for every convention that applies, each checked against the shapes."""
    defaults: dict[str, Any] = {name: getattr(conventions, name) for name in ALWAYS_STATED}
    if layout.is_joined:
        defaults["readout"] = "joined"
    if len(layout.cells) > 1:
        defaults["cell"] = layout.cells[0]
    if len(layout.head) > 1:
        defaults["head_activation"] = conventions.head_activation
    conventions = conventions.completed("assumed", defaults)

    cell = conventions.cell
    if cell and not any(cell in layer[0].cells for layer in layout.layers):
        raise InputError(f"--cell {cell} does not fit the shapes, unlike {listing(layout.cells)}.")
    readout = layout.meaning_of(conventions.readout)
    merges = [directions for each, directions in layout.readouts if each == readout]
    if not merges:
        possible = listing(dict.fromkeys(each for each, _ in layout.readouts))
        raise InputError(f"--readout {readout} does not fit the shapes, unlike {possible}.")
    if conventions.directions not in merges:
        raise InputError(
            f"Going by its width, the head does not read the directions as "
            f"{conventions.directions!r}. Choose --directions from {listing(merges)}, or let "
            "--logits find out from your own logits."
        )
    return conventions


def _wrong_size(tensors: Tensors, layout: Layout, given: int) -> InputError:
    rows, hint = layout.rows(tensors), ""
    found = f"the embedding has {rows} rows"
    if layout.embedding is None:
        found = f"there is no embedding, and the first layer takes one-hot input of {rows}"
    if rows > given:
        hint = " If some rows are for padding or other special tokens, list them in a --vocab file"
        used = in_float32(tensors[layout.embedding]).any(1).tolist() if layout.embedding else []
        hint += "." if all(used) else f" (row {used.index(False)} is all zeros, as <pad> would be)."
        hint += " Or say where the symbols begin, with --first-row."
    return WrongVocabulary(f"The alphabet has {given} symbols, but {found}.{hint}")
