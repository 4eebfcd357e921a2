"""Counts as JSON data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.instruments.counting.network import Unit
from seqaudit.instruments.counting.records import Count, Turning
from seqaudit.instruments.counting.shapes import Shape


def count_fields(count: Count, units: Sequence[Unit], alphabet: Alphabet) -> dict[str, Any]:
    """`layer` and `weights` are of the layer with the most weight; `other_layers` has the rest."""
    by_layer: dict[int, dict[str, float]] = {}
    for at in np.argsort(-np.abs(count.weights), kind="stable")[: np.count_nonzero(count.weights)]:
        unit = units[at]
        by_layer.setdefault(unit.layer, {})[str(unit.number)] = _rounded(count.weights[at])
    layers = sorted(by_layer, key=lambda layer: -sum(map(abs, by_layer[layer].values())))
    symbols, whole, turning = alphabet.symbols, count.whole_steps, count.turning
    return {
        "layer": layers[0],
        "weights": by_layer[layers[0]],
        "steps": dict(zip(symbols, map(_rounded, count.steps), strict=True)),
        "other_layers": [{"layer": layer, "weights": by_layer[layer]} for layer in layers[1:]],
        "cell": next(unit.cell for unit in units if unit.layer == layers[0]),
        "whole_steps": None if whole is None else dict(zip(symbols, whole.tolist(), strict=True)),
        "leaks": dict(zip(symbols, map(_rounded, count.leaks), strict=True)),
        "resets": [symbols[at] for at in np.flatnonzero(count.resets)],
        "saturation": {
            symbols[at]: {"halved_after": after, "level": level and _rounded(level)}
            for at, (after, level) in count.saturations.items()
        },
        "range": count.range,
        "reach": count.reach,
        "shape": shape_fields(count.shape, alphabet),
        "edits": [band._asdict() for band in count.bands],
        "turning": turning and _turning_fields(turning),
    }


def _turning_fields(turning: Turning) -> dict[str, Any]:
    first, clear = turning.first_failure, turning.first_clear_failure
    return {
        "depths": turning.depths,
        "turns": [turn.at for turn in turning.turns],
        "expected": turning.expected,
        "first_failure": first,
        "near_tie": first and first != clear,
        "first_near_tie": turning.first_near_tie,
        "first_clear_failure": clear,
    }


def shape_fields(shape: Shape, alphabet: Alphabet) -> dict[str, Any]:
    return {
        "glue": [list(alphabet.decode(part)) for part in shape.glue],
        "cycles": [list(alphabet.decode(part)) for part in shape.cycles],
    }


def _rounded(value: float) -> float:
    return round(float(value), 5) + 0.0  # adding 0 turns -0 into 0
