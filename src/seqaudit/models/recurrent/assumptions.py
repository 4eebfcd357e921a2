"""What a report says was assumed of a recurrent network."""

import torch

from seqaudit.models.compute.cells import CELLS
from seqaudit.models.conventions.assumptions import (
    Statements,
    about_head,
    about_tensors,
    card_assumptions,
    tagged,
)
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers

_READOUTS = {
    "last": "the top layer's final state",
    "last-step": "the top layer's output at the last token",
    "mean": "the mean of the top layer's outputs",
    "max": "the maximum of the top layer's outputs",
    "cell": "the top layer's final cell state",
    "layers": "the final states of all layers, from the bottom",
}


_DIRECTIONS = {
    "sum": "the sum of the two directions",
    "mean": "the mean of the two directions",
    "forward": "the forward direction alone",
    "backward": "the backward direction alone",
}


def network_assumptions(network: StoredNetwork, outputs: int) -> tuple[str, ...]:
    card, conventions = network.card, network.card.conventions
    notes = [*tagged(_about_layers(conventions), conventions), *card_assumptions(card, outputs)]
    # A read-out that was read or verified shows that the whole structure is right.
    if conventions.basis("readout") not in ("read", "verified"):
        if not any(network.layout.initial):
            notes.append("The initial state is zero.")
        if takes_numbers(network.layout, card.vocabulary):
            notes.append("There is one input, so each symbol is read as the number that it is.")
        elif network.layout.embedding is None:
            notes.append("There is no embedding, so symbols are read one-hot.")
        if 2 < outputs == len(card.vocabulary) and card.task in ("acceptor", "classifier"):
            notes.append("The outputs are classes, though a language model would have as many.")
    dtypes = {tensor.dtype for tensor in network.tensors.values() if tensor.is_floating_point()}
    if others := sorted(str(dtype).removeprefix("torch.") for dtype in dtypes - {torch.float32}):
        notes.append(f"Weights stored in {' and '.join(others)} are run in float32.")
    return tuple(notes)


def _about_layers(c: Conventions) -> Statements:
    yield from about_tensors(c)
    if c.cell and (cell := CELLS[c.cell].assumption):
        yield cell, ("cell",)
    if c.state_activation == "none":
        yield f"The head reads {_READOUTS[c.readout]}", ("readout",)
    else:
        text = f"The head reads {c.state_activation} of {_READOUTS[c.readout]}"
        yield text, ("readout", "state_activation")
    if c.directions in _DIRECTIONS:
        yield f"The head reads {_DIRECTIONS[c.directions]}", ("directions",)
    yield from about_head(c)
