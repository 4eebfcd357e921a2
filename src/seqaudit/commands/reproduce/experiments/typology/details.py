from collections.abc import Sequence
from typing import Literal

from seqaudit.core.records import Record
from seqaudit.core.shares import Share


class RoleScores(Record):
    """On the verbs that have this argument."""

    accuracy: Share
    found: Share
    """Those whose argument was not taken to be absent."""
    majority: Share
    with_attractor: Share


class Trained(Record):
    """One network, on one variant of the language."""

    order: str
    case: str
    predicts: str
    """`subject`, `object` or `both`."""
    subject: RoleScores | None = None
    object: RoleScores | None = None
    training_verbs: int
    epochs: int

    def scores(self) -> dict[str, RoleScores]:
        roles = {"subject": self.subject, "object": self.object}
        return {role: found for role, found in roles.items() if found}


class Contrast(Record):
    """Two networks' accuracy on the same verbs, by McNemar's exact test."""

    what: str
    first: Share
    second: Share
    p: float
    verdict: Literal["higher", "lower", "unclear"]


class Details(Record):
    runs: Sequence[Trained]
    contrasts: Sequence[Contrast] = ()
