"""Sparing Python's garbage collector the objects of imported modules, which all last.

Going through them again and again took a quarter of a short command's time. Only the program does
this: a caller of `main` keeps its own settings.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

# New objects from one collection to the next.
_WHILE_IMPORTING = 500_000
_WHILE_WORKING = 10_000


def collect_rarely() -> None:
    gc.set_threshold(_WHILE_IMPORTING)
    atexit.register(gc.freeze)


@contextmanager
def collecting() -> Iterator[None]:
    """For the work itself, whose garbage may hold large arrays."""
    if gc.get_threshold()[0] != _WHILE_IMPORTING:
        yield
        return
    gc.freeze()
    gc.set_threshold(_WHILE_WORKING)
    try:
        yield
    finally:
        gc.set_threshold(_WHILE_IMPORTING)
