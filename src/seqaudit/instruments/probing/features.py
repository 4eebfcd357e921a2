"""What a probe reads, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Floats, Ints

CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Features:
    """Rows of tables, side by side. A sentence's vector is not copied for each pair of words.

    Attributes:
        parts: Each table, with the row that each example takes from it.
    """

    parts: Sequence[tuple[Floats, Ints]]

    @classmethod
    def of(cls, table: Floats) -> "Features":
        return cls([(table, np.arange(len(table)))])

    @property
    def width(self) -> int:
        return sum(table.shape[1] for table, _ in self.parts)

    def take(self, examples: Ints) -> Floats:
        """A new matrix."""
        taken = [table[rows[examples]] for table, rows in self.parts]
        return (np.hstack(taken) if len(taken) > 1 else taken[0]).astype(np.float32, copy=False)


@dataclass(frozen=True, eq=False)
class Scaled:
    """Features with mean 0 and variance 1 on the training examples."""

    features: Features
    mean: Floats
    factor: Floats

    @classmethod
    def on(cls, features: Features, train: Ints) -> "Scaled":
        origin = features.take(train[:CHUNK]).mean(0)  # keeps the sums small
        total, squares = np.zeros((2, features.width))
        for rows in chunks(train):
            x = features.take(rows)
            x -= origin
            total += x.sum(0)
            squares += np.einsum("ij,ij->j", x, x)
        shift = total / len(train)
        spread = np.sqrt(np.maximum(squares / len(train) - shift**2, 0))
        # What varies by rounding alone must not be blown up into a signal.
        varies = spread > 1e-5 * np.abs(origin + shift) + 1e-30
        factor = np.where(varies, 1 / np.maximum(spread, 1e-30), 0)
        return cls(features, (origin + shift).astype(np.float32), factor.astype(np.float32))

    def take(self, examples: Ints) -> Floats:
        x = self.features.take(examples)
        x -= self.mean
        x *= self.factor
        return x


class Fitted(NamedTuple):
    """Attributes:
    outputs: For some examples, their logits, or one column of predicted numbers.
    chosen: What tuning settled on.
    directions: A linear probe's weights on the unscaled features, a row for each output.
    """

    outputs: Callable[[Ints], Floats]
    chosen: dict[str, float]
    directions: Floats | None = None


def chunks(rows: Ints) -> list[Ints]:
    return [rows[at : at + CHUNK] for at in range(0, len(rows), CHUNK)]
