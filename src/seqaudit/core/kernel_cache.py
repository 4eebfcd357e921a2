"""Numba's cache of compiled kernels, without the imports that only its compiler needs.

They include SciPy's linear algebra, and took a quarter of a short command's time.
"""

from typing import Any

from numba.core import environment
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_IMPORTS_SCIPY = "numba.np.arraymath"
_rebuild_environment = environment._rebuild_env


class KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # Numba's own method sets up the whole compiler here
        environment._rebuild_env = _environment  # other threads wait for Numba's lock meanwhile
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(sig, target_context)
        finally:
            environment._rebuild_env = _rebuild_environment


def _environment(modname: str, consts: list[object], env_name: str) -> Any:
    """A kernel that calls `sum` names Numba's module for it, but never reads that one's globals."""
    return _rebuild_environment(
        __name__ if modname == _IMPORTS_SCIPY else modname, consts, env_name
    )
