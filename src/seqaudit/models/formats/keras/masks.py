"""Masks as the release of Keras that saved a model passed them on, where releases differ."""

from functools import reduce
from typing import Any

from seqaudit.models.formats.keras.builtins import RECURRENT

_MERGES = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate")
_FIRST_TO_UNITE_MASKS = (3, 4)
_DROPS_MASKS = (3, 16, 0)


def keeps_masks(version: tuple[int, ...]) -> bool | None:
    """Whether a recurrent layer hands its mask to the next layer. None for later releases."""
    return None if version > _DROPS_MASKS else version < _DROPS_MASKS


def layer_of(keras: Any, kind: str, config: dict[str, Any], version: tuple[int, ...]) -> Any:
    layer_class = getattr(keras.layers, kind)
    if kind in _MERGES and version < _FIRST_TO_UNITE_MASKS:
        layer_class = _intersecting(keras.ops, layer_class)
    layer = layer_class(**config, dtype="float32")
    if kind in (*RECURRENT, "TimeDistributed") and keeps_masks(version) is not None:
        layer.supports_masking = keeps_masks(version)
    return layer


def _intersecting(ops: Any, merge: Any) -> Any:
    """A step is masked if any input masks it, and no value is changed on that account."""

    class Intersecting(merge):
        def call(self, inputs: list[Any]) -> Any:
            return super().call([ops.copy(x) for x in inputs])  # a copy has no mask

        def compute_mask(self, inputs: list[Any], mask: Any = None) -> Any:
            given = [each for each in mask or () if each is not None]
            if not given or getattr(self, "axis", -1) != 1:
                return reduce(ops.logical_and, given) if given else None
            whole = [ops.ones_like(x[..., 0], dtype="bool") for x in inputs]
            parts = [w if each is None else each for w, each in zip(whole, mask, strict=True)]
            return ops.concatenate(parts, axis=1)

    return Intersecting
