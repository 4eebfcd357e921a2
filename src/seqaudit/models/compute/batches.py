"""Running a network on batches: of like length, in true float32, and within the memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.words import Ints

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off TF32 and bfloat16 products, which can flip a verdict. Also a decorator."""
    backends: Any = torch.backends
    # A setting may inherit from those before it.
    settings = [backends, backends.cudnn, backends.cudnn.conv, backends.cudnn.rnn]
    settings += [backends.cuda.matmul, backends.mkldnn.matmul]
    settings += [backends.mkldnn.conv, backends.mkldnn.rnn]
    before, allowed_tf32 = [each.fp32_precision for each in settings], _cudnn_allows_tf32()
    # torch refuses its older settings while they differ from these, and `cudnn.flags` reads one.
    # So that one follows, and as few as possible are changed.
    if allowed_tf32:
        backends.cudnn.allow_tf32 = False
    for setting, precision in zip(settings, before, strict=True):
        if precision in ("tf32", "bf16") and setting.fp32_precision != "ieee":
            setting.fp32_precision = "ieee"
    try:
        yield
    finally:
        if allowed_tf32:
            backends.cudnn.allow_tf32 = True
        for setting, precision in zip(settings, before, strict=True):
            for value in ("none", precision):  # the first makes it inherit again
                if setting.fp32_precision != precision:
                    setting.fp32_precision = value


def _cudnn_allows_tf32() -> bool:
    try:
        return torch.backends.cudnn.allow_tf32
    except RuntimeError:  # the caller has used the newer settings, and this one is void
        return False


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
                except torch.OutOfMemoryError:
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


def torch_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = first_line(error)
        raise InputError(f"The device {name!r} cannot be used ({reason}). Try cpu.") from error
    return device
