"""Running a network on batches: of like length, in true float32, and within the memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.imported import is_instance
from seqaudit.core.words import Ints
from seqaudit.models.compute.torch_modes import full_precision

if TYPE_CHECKING:
    import torch

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")


def by_length(lengths: Ints, most: int, padding: float = math.inf) -> Iterator[Ints]:
    """Indices in batches, the longest first.

    Filled up to its longest, a batch has at most `most` positions, of which at most `padding` are
    filler. A sequence that is longer than `most` goes alone.
    """
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        longest = int(lengths[waiting[0]])
        ahead = waiting[: max(1, most // max(1, longest))]
        count = np.count_nonzero((longest - lengths[ahead]).cumsum() <= padding)
        yield waiting[:count]
        waiting = waiting[count:]


def run_batches(
    batches: Iterable[Batch], run: Callable[[Batch], Answer]
) -> Iterator[tuple[Batch, Answer]]:
    """Each batch with `run` of it, in order. A batch is anything with a length and slices.

    A batch that the device has no room for is given in halves, and so are later ones of its size.
    """
    most = math.inf
    for whole in batches:
        waiting: list[Any] = [whole]
        while waiting:
            batch = waiting.pop()
            if len(batch) <= most:
                try:
                    with full_precision():
                        answer = run(batch)
                except RuntimeError as error:
                    if not is_instance(error, "torch.OutOfMemoryError"):
                        raise
                    if len(batch) <= 1:
                        raise InputError(
                            "The device has no memory for even one input. Try --device cpu."
                        ) from None
                    most = len(batch) - 1
                else:
                    yield batch, answer
                    continue
            half = len(batch) // 2
            waiting += [batch[half:], batch[:half]]


def torch_device(name: str) -> "torch.device":
    import torch

    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = first_line(error)
        raise InputError(f"The device {name!r} cannot be used ({reason}). Try cpu.") from error
    return device
