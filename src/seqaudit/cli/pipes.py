"""Printing to a reader that may leave early, as under `| head`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def until_the_pipe_closes() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit):  # rich would exit with 1
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
