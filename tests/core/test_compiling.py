"""Kernels are cached, the cache follows the code that they call, and a read-only install works."""

import importlib.util
import sys

import numpy as np
import pytest
from numba.core import caching

HELPER = """
from seqaudit.core.compiling import inner

@inner
def factor():
    return {}
"""
KERNEL = """
import helper_of_kernel
from seqaudit.core.compiling import INTS, kernel

@kernel(INTS, uses=[helper_of_kernel])
def first_scaled(numbers):
    return numbers[0] * helper_of_kernel.factor()
"""


@pytest.fixture
def import_kernel(tmp_path, monkeypatch):
    (tmp_path / "own_kernel.py").write_text(KERNEL)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def import_with(factor):
        (tmp_path / "helper_of_kernel.py").write_text(HELPER.format(factor))
        for name in ("helper_of_kernel", "own_kernel"):
            spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
            module = importlib.util.module_from_spec(spec)
            monkeypatch.setitem(sys.modules, name, module)
            spec.loader.exec_module(module)
        return module.first_scaled

    return import_with


def test_a_cached_kernel_is_used_until_the_code_that_it_calls_changes(import_kernel):
    kernels = [import_kernel(factor) for factor in (2, 2, 3)]
    assert [each(np.array([5])) for each in kernels] == [10, 10, 15]
    assert [bool(each.stats.cache_hits) for each in kernels] == [False, True, False]


def test_a_kernel_runs_where_no_cache_can_be_written(import_kernel, monkeypatch, tmp_path):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert import_kernel(2)(np.array([5])) == 10
    assert not list(tmp_path.rglob("*.nbi"))
