"""The matrix product of compiled code. BLAS spends longer on setting up than on a small batch.

A row's result never depends on the other rows, so an answer is the same in any batch.
"""

from typing import Any

import numpy as np

from seqaudit.core.compiling import inner
from seqaudit.core.words import Floats, Ints
from seqaudit.models.compute.lanes import STRIP, load_strip, row_of, store

TILE = 6
"""The rows that are multiplied at once. Their sums fill twelve of AVX2's sixteen registers."""

BLOCK = 16 * TILE
"""So many rows, and what is made of them, stay in the cache."""


def strips_of(weight: Any, bias: Any) -> Floats:
    """A matrix as `product` reads it: `STRIP` outputs at a time, each strip with its bias first."""
    outputs, inputs = weight.shape
    rows = np.zeros((1 + inputs, outputs + -outputs % STRIP), np.float32)
    rows[0, :outputs], rows[1:, :outputs] = bias, weight.T
    return np.ascontiguousarray(rows.reshape(len(rows), -1, STRIP).swapaxes(0, 1)).reshape(
        -1, STRIP
    )


@inner
def product(
    strips: Floats, inputs: int, outputs: int, source: Floats, rows: Ints, column: int, out: Floats
) -> None:
    """`out[i] = weight @ source[rows[i], column:] + bias`, written in whole tiles and strips."""
    strip, last, stride = row_of(strips, 0), len(rows) - 1, out.shape[1]
    for first_output in range(0, outputs, STRIP):
        for row in range(0, len(rows), TILE):
            x0 = row_of(source, rows[row]) + column
            x1 = row_of(source, rows[min(row + 1, last)]) + column
            x2 = row_of(source, rows[min(row + 2, last)]) + column
            x3 = row_of(source, rows[min(row + 3, last)]) + column
            x4 = row_of(source, rows[min(row + 4, last)]) + column
            x5 = row_of(source, rows[min(row + 5, last)]) + column
            y0 = y1 = y2 = y3 = y4 = y5 = load_strip(strip)
            for at in range(inputs):
                weights = load_strip(strip + (at + 1) * STRIP)
                y0 = y0 + x0[at] * weights
                y1 = y1 + x1[at] * weights
                y2 = y2 + x2[at] * weights
                y3 = y3 + x3[at] * weights
                y4 = y4 + x4[at] * weights
                y5 = y5 + x5[at] * weights
            place = row_of(out, row) + first_output
            store(place, y0)
            store(place + stride, y1)
            store(place + 2 * stride, y2)
            store(place + 3 * stride, y3)
            store(place + 4 * stride, y4)
            store(place + 5 * stride, y5)
        strip = strip + (inputs + 1) * STRIP
