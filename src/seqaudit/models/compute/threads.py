"""Running compiled kernels on several cores."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

Part = TypeVar("Part")
Answer = TypeVar("Answer")


def thread_count() -> int:
    """As many as torch uses, or would use, so that one setting holds for both."""
    if (torch := sys.modules.get("torch")) is not None:
        return int(torch.get_num_threads())
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(wanted)) if wanted.isdecimal() else config.NUMBA_DEFAULT_NUM_THREADS


def in_parallel(run: Callable[[Part], Answer], parts: Sequence[Part]) -> list[Answer]:
    """`run` of each part, in order. The caller's thread takes parts too, and so meets Ctrl-C."""
    helpers = min(thread_count(), len(parts)) - 1 if len(parts) > 1 else 0
    if not helpers:
        return [run(part) for part in parts]
    waiting, answers = list(enumerate(parts))[::-1], dict[int, Answer]()

    def work() -> None:
        try:
            while True:
                try:
                    number, part = waiting.pop()
                except IndexError:
                    return
                answers[number] = run(part)
        finally:
            waiting.clear()  # after an error, nobody begins another part

    futures = [_pool(os.getpid()).submit(work) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    return [answers[number] for number in range(len(parts))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "seqaudit")
