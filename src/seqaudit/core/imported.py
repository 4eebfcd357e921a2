"""Asking about modules that are slow to import, without importing them."""

import sys


def is_instance(value: object, dotted_name: str) -> bool:
    """Of a class such as `torch.Tensor`. Nothing can be one before its module has been imported."""
    module, _, name = dotted_name.rpartition(".")
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
