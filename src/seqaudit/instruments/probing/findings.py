"""What the controls allow one to conclude of a task and a model."""

from collections.abc import Sequence
from typing import Any

from seqaudit.instruments.probing.study import Row


def finding_of(rows: Sequence[Row], missing: dict[str, str]) -> dict[str, Any]:
    """The layer is chosen on the tuning set, so its test score is not a maximum of many.

    A control is beaten if the whole 95% interval of the lead over it is above zero.
    """
    best = max(rows, key=lambda row: row["dev_score"])
    beaten = [name for name, (low, _) in best["margins"].items() if low > 0]
    # Damage says nothing of a property that was not there to be erased.
    erased = [row for row in rows if "verdict" in row.get("erasure", ()) and is_decodable(row)]
    use = {
        verdict: [row["layer"] for row in erased if row["erasure"]["verdict"] == verdict]
        for verdict in ("used", "unused", "unclear")
    }
    return {
        "task": best["task"],
        "model": best["model"],
        "layer": best["layer"],
        "decodable": is_decodable(best),
        "beats": beaten,
        "does_not_beat": [name for name in best["margins"] if name not in beaten],
        "use": use if erased else None,
        "missing": missing,
    }


def is_decodable(row: Row) -> bool:
    return row["margins"]["majority"][0] > 0
