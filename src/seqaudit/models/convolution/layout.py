"""Working out a convolutional architecture from the names and shapes in a state dict."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations, product

from torch import Tensor

from seqaudit.core.errors import InputError, listing
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.tensors import (
    AS_PYTHON,
    MAX_WIDTH,
    NOT_A_HEAD,
    Tensors,
    check_values,
    tensors_in_use,
    wrong_order,
)

_MAX_REORDERED = 4  # modules of a kind; more are taken in the likeliest order
_MAX_HEAD_LAYERS = 6
_MAX_HEADS = 6
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var", "num_batches_tracked")


@dataclass(frozen=True)
class Layout:
    """The modules by the prefix of their keys, such as `convs.0.`.

    Attributes:
        embeddings: One for each channel; none for one-hot input.
        convolutions: In the order in which the head reads them.
        norms: The batch normalisation that follows each convolution, if there are any.
    """

    embeddings: tuple[str, ...]
    convolutions: tuple[str, ...]
    norms: tuple[str, ...]
    head: tuple[str, ...]

    @property
    def order(self) -> tuple[str, ...]:
        prefixes = (*self.embeddings, *self.convolutions, *self.norms, *self.head)
        return tuple(prefix.rstrip("._") for prefix in prefixes)


def as_kernel(weight: Tensor, sizes: Sequence[int]) -> Tensor | None:
    """As [filters, width, embedding], if it reads channels of these sizes in a usual way."""
    count, channels, size = len(weight), len(sizes), sizes[0]
    if weight.shape[1] == sum(sizes) and (weight.ndim == 3 or 1 in weight.shape[2:]):
        return weight.flatten(2).transpose(1, 2)
    if weight.shape[1] != channels or len(set(sizes)) > 1:
        return None
    if weight.ndim == 3 and weight.shape[2] % size == 0:  # strides over the flattened text
        weight = weight.reshape(count, channels, -1, size)
    if weight.ndim == 3 or size not in weight.shape[2:]:
        return None
    by_slot = weight if weight.shape[3] == size else weight.transpose(2, 3)
    return by_slot.transpose(1, 2).flatten(2)


def input_sizes(tensors: Tensors, embeddings: Sequence[str], tokens: int) -> list[int]:
    return [tensors[f"{prefix}weight"].shape[1] for prefix in embeddings] or [tokens]


def find_layouts(tensors: Tensors, card: ModelCard, checked: bool = False) -> list[Layout]:
    """Every way in which all the tensors form a network, the likeliest first.

    Args:
        checked: Outputs will tell whether a layout is right. Only then, or if the card gives the
            order, is a place guessed for batch normalisation or for a doubtfully named matrix.
    """
    used, order = tensors_in_use(tensors, card.conventions.ignore), card.conventions.order
    for name, tensor in used.items():
        if not name.endswith("num_batches_tracked"):
            check_values(name, tensor)
    bold = checked or bool(order)
    layouts: list[Layout] = []
    complaints = []
    for embeddings in _embeddings(used):
        try:
            layouts += _layouts(used, embeddings, len(card.vocabulary), bold, order)
        except InputError as complaint:
            complaints.append(complaint)
    if not layouts:
        raise complaints[0]
    ordered = [layout for layout in layouts if layout.order == order or not order]
    if not ordered:
        raise wrong_order(order, (layout.order for layout in layouts))
    return ordered


def _modules(tensors: Tensors, *dimensions: int) -> list[str]:
    """Those whose weight has so many dimensions, and a bias that fits it or none."""
    prefixes = [name.removesuffix("weight") for name in tensors if name.endswith("weight")]
    return [
        prefix
        for prefix in prefixes
        if (weight := tensors[f"{prefix}weight"]).ndim in dimensions
        and (f"{prefix}bias" not in tensors or tensors[f"{prefix}bias"].shape == weight.shape[:1])
    ]


def _embeddings(tensors: Tensors) -> list[tuple[str, ...]]:
    tables = [prefix for prefix in _modules(tensors, 2) if f"{prefix}bias" not in tensors]
    if not (named := [prefix for prefix in tables if "emb" in prefix.lower()]):
        return [*((prefix,) for prefix in tables), ()]
    return list(islice(permutations(named), 2))


def _layouts(
    tensors: Tensors, embeddings: tuple[str, ...], tokens: int, bold: bool, order: Sequence[str]
) -> Iterator[Layout]:
    sizes = input_sizes(tensors, embeddings, tokens)
    if len({len(tensors[f"{prefix}weight"]) for prefix in embeddings}) > 1:
        raise InputError(f"The embeddings {listing(embeddings)} differ in length. {AS_PYTHON}")
    widths = _widths(tensors, sizes, bool(embeddings))
    counts = {prefix: len(tensors[f"{prefix}weight"]) for prefix in widths}
    norms = _norms(tensors, counts) if bold else {}
    linears = [p for p in _modules(tensors, 2) if p not in embeddings]
    linears = [prefix for prefix in linears if bold or not NOT_A_HEAD.search(prefix)]
    placed = {p + part for p in (*embeddings, *widths, *linears) for part in ("weight", "bias")}
    placed |= {prefix + part for prefix in norms.values() for part in _NORM_PARTS}
    if left := [f"{name} {list(x.shape)}" for name, x in tensors.items() if name not in placed]:
        raise InputError(
            "These tensors have no place in an embedding, convolutions and a head of linear "
            f"layers: {listing(left)}. Leaving them out would audit another model. If they are "
            "batch normalisation after each convolution, --logits can confirm that. If they play "
            f"no part, name them in --ignore. {AS_PYTHON}"
        )
    total = sum(counts.values())
    chains = _chains(tensors, linears, total) if 0 < len(linears) <= _MAX_HEAD_LAYERS else ()
    if not (heads := list(islice(chains, _MAX_HEADS))):
        raise InputError(
            f"No chain of linear layers reads one maximum from each of the {total} filters (the "
            f"matrices are {listing(p + 'weight' for p in linears) or 'none'}). {AS_PYTHON}"
        )
    for banks, head in product(_bank_orders(widths, order), heads):
        yield Layout(embeddings, banks, tuple(norms[bank] for bank in banks if norms), head)


def _widths(tensors: Tensors, sizes: Sequence[int], is_embedded: bool) -> dict[str, int]:
    widths = {}
    for prefix in _modules(tensors, 3, 4):
        weight = tensors[f"{prefix}weight"]
        if (kernel := as_kernel(weight, sizes)) is None:
            source = "the embedding's vectors" if is_embedded else "one-hot vectors"
            raise InputError(
                f"The convolution {prefix}weight {list(weight.shape)} does not read {source} of "
                f"{sum(sizes)} numbers. Only convolutions side by side can be read from their "
                f"weights, and not one on top of another. {AS_PYTHON}"
            )
        if kernel.shape[1] > MAX_WIDTH:
            raise InputError(f"{prefix}weight is over the limit of {MAX_WIDTH:,} tokens wide.")
        widths[prefix] = kernel.shape[1]
    return widths


def _norms(tensors: Tensors, counts: Mapping[str, int]) -> dict[str, str]:
    prefixes = [k.removesuffix("running_mean") for k in tensors if k.endswith("running_mean")]
    fit = len(prefixes) == len(counts) and all(
        prefix + part in tensors and tensors[prefix + part].shape == (count,)
        for prefix, count in zip(prefixes, counts.values(), strict=True)
        for part in _NORM_PARTS[:4]
    )
    return dict(zip(counts, prefixes, strict=True)) if fit else {}


def _chains(tensors: Tensors, linears: Sequence[str], inputs: int) -> Iterator[tuple[str, ...]]:
    if not linears:
        yield ()
    for prefix in linears:
        outputs, width = tensors[f"{prefix}weight"].shape
        if width == inputs:
            others = [other for other in linears if other != prefix]
            yield from ((prefix, *rest) for rest in _chains(tensors, others, outputs))


def _bank_orders(widths: Mapping[str, int], order: Sequence[str]) -> list[tuple[str, ...]]:
    """Numbered modules go by their numbers, and `bigrams` and `trigrams` by their widths."""
    likeliest = list(widths)
    if len({re.sub(r"\d+", "", prefix) for prefix in widths}) > 1:
        likeliest.sort(key=widths.__getitem__)
    if order:
        places = {name: place for place, name in enumerate(order)}
        likeliest.sort(key=lambda prefix: places.get(prefix.rstrip("._"), len(order)))
    is_open = not order and len(widths) <= _MAX_REORDERED
    return list(permutations(likeliest)) if is_open else [tuple(likeliest)]
