"""The sizes of a module's input: how many tokens it knows, and which lengths it takes."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from seqaudit.models.formats.batch_check import attempt
from seqaudit.models.formats.calling import Runner
from seqaudit.models.formats.side_inputs import POSITIONS_NAME, SEGMENTS_NAME
from seqaudit.models.formats.tensors import MAX_ONE_HOT, Tensors

_LENGTHS = (*range(1, 1025), 1200, 1500, 2000, 2048)
_SCAN_SECONDS = 5
_WIDEST_RANGE = 64  # pooling makes a few neighbouring lengths fit the same head


def token_tables(module: nn.Module) -> list[nn.Embedding | nn.EmbeddingBag]:
    """Those that are named for positions or for segments come last."""
    kinds = nn.Embedding | nn.EmbeddingBag
    tables = {name: part for name, part in module.named_modules() if isinstance(part, kinds)}

    def rank(name: str) -> tuple[bool, bool]:
        return bool(POSITIONS_NAME.search(name)), bool(SEGMENTS_NAME.search(name))

    return [tables[name] for name in sorted(tables, key=rank)]


def input_widths(module: nn.Module) -> list[int]:
    """How wide one-hot vectors may be, going by the first layer."""
    widths: list[int] = []
    for part in module.modules():
        if isinstance(part, nn.RNNBase | nn.RNNCellBase):
            widths = [part.input_size]
        elif isinstance(part, nn.Conv1d):
            widths = [part.in_channels]
        elif isinstance(part, nn.Linear):
            # A cell that is written by hand often reads its input and its state joined.
            widths = [part.in_features, part.in_features - part.out_features]
            if getattr(module, "hidden_size", None) == part.out_features and _reads_joined(module):
                widths.reverse()
        if widths:
            break
    return [width for width in widths if 1 < width <= MAX_ONE_HOT]


def _reads_joined(module: nn.Module) -> bool:
    """A cell that keeps them apart has a square matrix for its state."""
    linears = [part for part in module.modules() if isinstance(part, nn.Linear)]
    return all(each.in_features != each.out_features for each in linears)


def lengths_taken(forms: Sequence[Runner], row: int) -> tuple[int, int | None] | None:
    """The least length that a form takes, and the greatest if that is near. None if none is."""
    deadline = time.perf_counter() + _SCAN_SECONDS
    for least in _LENGTHS:
        for form in forms:
            if _takes(form, least, row):
                longer = range(least + 1, least + _WIDEST_RANGE)
                return least, next((n - 1 for n in longer if not _takes(form, n, row)), None)
        if time.perf_counter() > deadline:
            break
    return None


def position_limit(runner: Runner, tensors: Tensors, row: int) -> int | None:
    """The most tokens that it takes, if a table of positions sets that."""
    sizes = {size for k, v in tensors.items() if POSITIONS_NAME.search(k) for size in v.shape}
    for size in sorted(size for size in sizes if 1 < size <= _LENGTHS[-1]):
        if not _takes(runner, size + 1, row):
            return size if _takes(runner, size, row) else None
    return None


def _takes(form: Runner, length: int, row: int) -> bool:
    return attempt(replace(form, length=length), np.full((2, length), row)) is not None
