"""From a state dict and a card to `ConvolutionWeights`, with what was assumed on the way."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from seqaudit.core.errors import InputError
from seqaudit.core.options import flag
from seqaudit.models.compute.head import Dense, build_head
from seqaudit.models.conventions.assumptions import (
    Statements,
    about_head,
    about_tensors,
    card_assumptions,
    tagged,
)
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.conventions.vocabularies import WrongVocabulary
from seqaudit.models.convolution.layout import Layout, as_kernel, input_sizes
from seqaudit.models.convolution.weights import Bank, ConvolutionWeights, zeros_around
from seqaudit.models.formats.tensors import MAX_ONE_HOT, Tensors

DEFAULTS: dict[str, Any] = {
    "conv_padding": "none",
    "state_activation": "relu",
    **dict.fromkeys(("bos", "eos", "pad_to")),
}

_NORM_EPSILON = 1e-5  # torch's default
_PADDINGS = {
    "none": "no zero vectors",
    "same": "zero vectors that keep the length",
    "half": "half their width in zero vectors at each end",
    "full": "one zero vector less than their width at each end",
    "causal": "one zero vector less than their width at the start",
}


def with_defaults(card: ModelCard) -> ModelCard:
    conventions = card.conventions
    if card.task == "language-model":
        raise InputError("A convolutional network is read as a classifier, not a language model.")
    idle = [flag(name) for name in ("cell", "directions") if name in conventions.bases]
    if "readout" in conventions.bases and conventions.readout != "max":
        idle.append(f"--readout {conventions.readout}")
    if idle:
        raise InputError(f"{', '.join(idle)} cannot be applied to convolutions with a maximum.")
    return card.completed("assumed", DEFAULTS)


def fitted(card: ModelCard, tensors: Tensors, layout: Layout) -> ModelCard:
    """With a token for each row of the embedding."""
    if not layout.embeddings:
        return card
    rows = len(tensors[f"{layout.embeddings[0]}weight"])
    if not card.vocabulary.fits(rows):
        raise WrongVocabulary(
            f"The alphabet has {len(card.vocabulary)} symbols, but the embedding has {rows} rows. "
            "List every token in --vocab, padding and other special ones too."
        )
    return replace(card, vocabulary=card.vocabulary.extended_to(rows))


def assemble(tensors: Tensors, layout: Layout, card: ModelCard) -> ConvolutionWeights:
    """In float32, with the outputs as they are stored, whichever of them accepts."""
    conventions, tokens = card.conventions, len(card.vocabulary)
    if not layout.embeddings and tokens > MAX_ONE_HOT:
        raise InputError(f"One-hot input is limited to {MAX_ONE_HOT:,} symbols.")
    tables = [tensors[f"{prefix}weight"].float() for prefix in layout.embeddings]
    if conventions.max_norm is not None:
        tables = [table.renorm(2, 0, conventions.max_norm) for table in tables]
    embedding = torch.cat(tables or [torch.eye(tokens)], 1) * conventions.embedding_scale
    return ConvolutionWeights(
        embedding,
        tuple(_banks(tensors, layout, tokens, conventions.conv_padding)),
        conventions.state_activation,
        assemble_head(tensors, layout, conventions),
        conventions.framing(card.vocabulary),
    )


def assemble_head(tensors: Tensors, layout: Layout, conventions: Conventions) -> tuple[Dense, ...]:
    linears = [_parts(tensors, prefix) for prefix in layout.head]
    return build_head(linears, conventions.head_activation, conventions.output_activation)


def _parts(tensors: Tensors, prefix: str) -> tuple[torch.Tensor, torch.Tensor]:
    weight = tensors[f"{prefix}weight"].float()
    return weight, tensors.get(f"{prefix}bias", torch.zeros(len(weight))).float()


def _banks(tensors: Tensors, layout: Layout, tokens: int, padding: str) -> Iterator[Bank]:
    for at, prefix in enumerate(layout.convolutions):
        weight, bias = _parts(tensors, prefix)
        kernel = as_kernel(weight, input_sizes(tensors, layout.embeddings, tokens))
        assert kernel is not None
        if layout.norms:
            norm = layout.norms[at]
            scale, shift = _parts(tensors, norm)
            scale = scale / (tensors[f"{norm}running_var"].float() + _NORM_EPSILON).sqrt()
            kernel = kernel * scale[:, None, None]
            bias = (bias - tensors[f"{norm}running_mean"].float()) * scale + shift
        yield Bank(kernel.contiguous(), bias, *zeros_around(padding, kernel.shape[1]))


def assumptions(card: ModelCard, layout: Layout, weights: ConvolutionWeights) -> tuple[str, ...]:
    notes = list(tagged(_about_layers(card.conventions), card.conventions))
    if layout.norms:
        notes.append("Batch normalisation follows each convolution, and is folded into it.")
    if weights.shortest > 1 and card.conventions.pad_to is None:
        filler = "zero vectors" if weights.framing.pad is None else "the padding token"
        notes.append(f"A text of under {weights.shortest} tokens is filled up with {filler}.")
    return (*notes, *card_assumptions(card, len(weights.head[-1].bias)))


def _about_layers(c: Conventions) -> Statements:
    yield from about_tensors(c)
    padding = _PADDINGS.get(c.conv_padding, f"{c.conv_padding} zero vectors at each end")
    yield f"The convolutions take every window of the text, and add {padding}", ("conv_padding",)
    read = "" if c.state_activation == "none" else f"{c.state_activation} of "
    yield f"The head reads {read}each filter's maximum", ("state_activation",)
    yield from about_head(c)
