"""torch's settings for the length of a call, without importing torch for a call that needs none."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_waiting: list[ExitStack] = []
"""The scopes of `full_precision` that were entered before torch was imported, outermost first."""


@contextmanager
def inference_mode() -> Iterator[None]:
    """No gradients are kept. Enter it once the model is open. Also a decorator."""
    torch = sys.modules.get("torch")
    with torch.inference_mode() if torch else nullcontext():
        yield


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off TF32 and bfloat16 products, which can flip a verdict. Also a decorator.

    It holds even if torch is first imported inside it, as by a user's function.
    """
    with ExitStack() as scope:
        if "torch" in sys.modules:
            scope.enter_context(_ieee_products())
        else:
            if _TorchWatcher not in sys.meta_path:
                sys.meta_path.insert(0, _TorchWatcher)
            _waiting.append(scope)
            scope.callback(_waiting.remove, scope)
        yield


class _TorchWatcher:
    """An import hook. It lets torch be found as usual, and then applies the waiting scopes."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch" or not _waiting:
            return None
        finders = (finder for finder in sys.meta_path if finder is not cls)
        spec: Any = next(filter(None, (x.find_spec(name, path, target) for x in finders)), None)
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_apply(module: ModuleType) -> None:
                load(module)
                for scope in _waiting[:1]:  # the others lie inside it
                    scope.enter_context(_ieee_products())

            spec.loader.exec_module = load_and_apply
        return spec


@contextmanager
def _ieee_products() -> Iterator[None]:
    backends = sys.modules["torch"].backends
    # A setting may inherit from those before it.
    settings = [backends, backends.cudnn, backends.cudnn.conv, backends.cudnn.rnn]
    settings += [backends.cuda.matmul, backends.mkldnn.matmul]
    settings += [backends.mkldnn.conv, backends.mkldnn.rnn]
    before, allowed_tf32 = [each.fp32_precision for each in settings], _cudnn_allows_tf32(backends)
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


def _cudnn_allows_tf32(backends: Any) -> bool:
    try:
        return backends.cudnn.allow_tf32
    except RuntimeError:  # the caller has used the newer settings, and this one is void
        return False
