"""Compiling inner loops with Numba. A module's kernels are ready once it has been imported.

So no search pays for them out of its budget. They are compiled on the first run, and later runs
load them from Numba's cache.
"""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from numba import njit, types
from numba.core import event

from seqaudit.core.budget import report_progress
from seqaudit.core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# A read-only type of any layout accepts every array of its dtype.
INT = types.int64
INTS = types.Array(types.int64, 1, "A", readonly=True)
INTS_TO_FILL = types.Array(types.int64, 1, "A")
INT_TABLE = types.Array(types.int64, 2, "A", readonly=True)
INT_TABLE_TO_FILL = types.Array(types.int64, 2, "A")
BOOLS = types.Array(types.boolean, 1, "A", readonly=True)
HASHES = types.Array(types.uint64, 1, "A", readonly=True)
DOUBLE_TABLE = types.Array(types.float64, 2, "A", readonly=True)
FLOAT_ROWS = types.Array(types.float32, 2, "C")

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        report_progress("compiling for this CPU, which is done once")

    def on_end(self, _: object) -> None:
        pass


def kernel(*arguments: Any, uses: Sequence[ModuleType] = ()) -> Callable[[Function], Function]:
    """For a function that Python calls, with arguments of these types. It releases the GIL.

    Numba drops a cached kernel when the kernel's own file changes. Name in `uses` the other modules
    whose code it calls.
    """

    def compile_now(function: Function) -> Function:
        for module in uses:
            source = Path(str(module.__file__)).read_bytes()
            function.__qualname__ += f"_{zlib.crc32(source):x}"
        dispatcher = njit(nogil=True, **_OPTIONS)(function)
        with suppress(RuntimeError):  # neither the install nor the user's cache can be written to
            dispatcher._cache = KernelCache(function)
        with event.install_listener("numba:compile", _Announcer()):
            dispatcher.compile(arguments)
        dispatcher.disable_compile()
        return dispatcher

    return compile_now


def inner(function: Function) -> Function:
    """For a function that only compiled code calls."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """As `inner`, for one so small that a call would cost more than its work."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
