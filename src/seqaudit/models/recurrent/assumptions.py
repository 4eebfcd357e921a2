"""What a report says was assumed of a recurrent network."""

from collections.abc import Iterator
from dataclasses import replace

from seqaudit.core.errors import listing
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute.arrays import is_floating, type_name
from seqaudit.models.compute.cells import CELLS
from seqaudit.models.conventions.assumptions import (
    Statements,
    about_head,
    about_tensors,
    card_assumptions,
    guesses,
    tagged,
)
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.formats.tensors import tensors_in_use
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers
from seqaudit.models.recurrent.layer_keys import undropped
from seqaudit.models.recurrent.weights import RecurrentWeights

_READOUTS = {
    "last": "the top layer's final state",
    "last-step": "the top layer's output at the last token",
    "mean": "the mean of the top layer's outputs",
    "max": "the maximum of the top layer's outputs",
    "cell": "the top layer's final cell state",
    "layers": "the final states of all layers, from the bottom",
    "joined": "the last input, joined to the state from before it",
}


_DIRECTIONS = {
    "sum": "the sum of the two directions",
    "mean": "the mean of the two directions",
    "forward": "the forward direction alone",
    "backward": "the backward direction alone",
}


def described(origin: Description, stored: StoredNetwork, weights: RecurrentWeights) -> Description:
    about = origin.assuming(*_assumptions(stored, weights.outputs))
    return replace(about, summary=weights.summary()).doubting(*guesses(stored.card))


def _assumptions(network: StoredNetwork, outputs: int) -> tuple[str, ...]:
    card, conventions = network.card, network.card.conventions
    if network.layout.is_joined:  # which a tagger's card calls `last-step`
        conventions = replace(conventions, readout="joined")
    notes = [*_about_keys(network), *tagged(_about_layers(conventions), conventions)]
    notes += card_assumptions(card, outputs)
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
    dtypes = {type_name(tensor) for tensor in network.tensors.values() if is_floating(tensor)}
    if others := sorted(dtypes - {"float32"}):
        notes.append(f"Weights stored in {' and '.join(others)} are run in float32.")
    return tuple(notes)


def _about_keys(network: StoredNetwork) -> Iterator[str]:
    layout, conventions = network.layout, network.card.conventions
    if cell := layout.by_hand:
        names = " and ".join(name.removesuffix(".weight") for name in cell.weights)
        text = f"The cell is made by hand of {names}"
        if cell.joining:
            first, second = cell.joining.split("+")
            text += f", which reads the {first} and then the {second}"
        yield from tagged([(text, ("order",))], conventions)
    if layout.is_joined:
        sums = len(network.tensors[layout.head[0][0]])
        yield f"The head's {sums} sums are kept as further units at the end of the state."
    used = tensors_in_use(network.tensors, conventions.ignore)
    if raw := sorted(used.keys() - undropped(used).keys()):
        yield f"Weight dropout is off, as in evaluation: {listing(raw)} is used."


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
