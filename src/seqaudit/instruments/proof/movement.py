"""How far a repair moved the weights."""

import math
from collections.abc import Mapping

from torch import Tensor

from seqaudit.instruments.proof.outcome import Movement, TensorMovement


def movement(before: Mapping[str, Tensor], after: Mapping[str, Tensor]) -> Movement:
    rows = []
    for name, stored in before.items():
        if stored.is_floating_point() and stored.numel():
            change = after[name].double() - stored.double()
            row = TensorMovement(
                name=name,
                shape=list(stored.shape),
                norm=float(stored.double().norm()),
                distance=float(change.norm()),
                largest=float(change.abs().max()),
            )
            rows.append(row)
    matrices = [row for row in rows if len(row.shape) == 2]
    norm = math.hypot(*(row.norm for row in matrices))
    distance = math.hypot(*(row.distance for row in matrices))
    return Movement(relative=distance / norm if norm else None, tensors=rows)
