"""How far a repair moved the weights."""

import math
from collections.abc import Mapping
from typing import Any

from torch import Tensor


def movement(before: Mapping[str, Tensor], after: Mapping[str, Tensor]) -> dict[str, Any]:
    """Norms are Euclidean. The total leaves out vectors: one large bias would hide all else."""
    rows = []
    for name, stored in before.items():
        if stored.is_floating_point() and stored.numel():
            change = after[name].double() - stored.double()
            rows.append(
                {
                    "name": name,
                    "shape": list(stored.shape),
                    "norm": float(stored.double().norm()),
                    "distance": float(change.norm()),
                    "largest": float(change.abs().max()),
                }
            )
    matrices: list[dict[str, Any]] = [row for row in rows if before[str(row["name"])].dim() == 2]
    norm, distance = (math.hypot(*(row[key] for row in matrices)) for key in ("norm", "distance"))
    return {"relative": distance / norm if norm else None, "tensors": rows}
