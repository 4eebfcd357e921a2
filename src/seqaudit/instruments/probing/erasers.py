"""Maps that remove a property from vectors (LEACE, INLP), or as many random directions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from concept_erasure import LeaceFitter
from torch import Tensor

from seqaudit.core.words import Floats
from seqaudit.data.splits import DEV, TRAIN
from seqaudit.instruments.probing.features import Features, chunks
from seqaudit.instruments.probing.linear import LinearProbes
from seqaudit.instruments.probing.scores import credits_of, fit, predictions_of
from seqaudit.instruments.probing.task import Task

Method = Literal["leace", "inlp"]

_SMALLEST_CORRELATION = 1e-4
_INLP_ROUNDS = 20
_INLP_SLACK = 0.01


@dataclass(frozen=True, eq=False)
class Eraser:
    """`x - (x - mean) @ read @ write`, where `read` is [width, rank] and `write` [rank, width]."""

    mean: Tensor
    read: Tensor
    write: Tensor

    @classmethod
    def orthogonal(cls, mean: Floats, directions: Floats) -> "Eraser":
        """Removes the span of the rows."""
        _, sizes, rows = np.linalg.svd(directions.astype(np.float64), full_matrices=False)
        basis = torch.from_numpy(rows[sizes > 1e-4 * sizes.max(initial=0)])
        return cls(torch.tensor(mean, dtype=torch.float64), basis.T, basis)

    @property
    def rank(self) -> int:
        return len(self.write)

    def __call__(self, x: Tensor) -> Tensor:
        mean, read, write = (part.to(x.device) for part in (self.mean, self.read, self.write))
        return x - ((x.double() - mean) @ read @ write).to(x.dtype)

    def on(self, table: Floats) -> Floats:
        erased = np.empty_like(table)
        for rows in chunks(np.arange(len(table))):
            erased[rows] = self(torch.from_numpy(table[rows])).numpy()
        return erased

    def random_like(self, rng: np.random.Generator) -> "Eraser":
        return Eraser.orthogonal(self.mean.numpy(), rng.standard_normal(self.write.shape))


def leace(table: Floats, task: Task) -> Eraser:
    """The least change after which all classes have the same mean (Belrose et al. 2023)."""
    train = task.rows(TRAIN)
    targets = task.targets[train]
    if task.classes is None:
        scale, width = 1 / targets.std(keepdims=True), 1
    else:
        # Each class is scaled to unit variance, or a rare one would fall below the tolerance.
        shares = np.bincount(targets) / len(targets)
        scale, width = 1 / np.sqrt(shares.clip(min=1e-12)), len(shares)
    fitter = LeaceFitter(
        table.shape[1],
        width,
        dtype=torch.float64,
        shrinkage=False,
        constrain_cov_trace=False,
        svd_tol=_SMALLEST_CORRELATION,
    )
    for rows in chunks(train):
        z = task.targets[rows, None]
        z = (z if task.classes is None else z == np.arange(width)) * scale
        fitter.update(torch.from_numpy(table[rows]).double(), torch.from_numpy(z))
    found = fitter.eraser
    kept = found.proj_right.abs().sum(1) > 0
    return Eraser(found.bias, found.proj_right[kept].T, found.proj_left[:, kept].T)


def inlp(table: Floats, task: Task) -> Eraser:
    """Remove what a linear probe reads until none beats a constant (Ravfogel et al. 2020)."""
    train, dev = task.rows(TRAIN), task.rows(DEV)
    mean, targets = table[train].mean(0, dtype=np.float64), task.targets[dev]
    constant = 0 if task.classes is None else np.bincount(targets).max() / len(dev)
    eraser = Eraser.orthogonal(mean, np.zeros((0, table.shape[1])))
    for _ in range(_INLP_ROUNDS):
        fitted = fit(LinearProbes(Features.of(eraser.on(table)), train, dev), task)
        predictions = predictions_of(fitted, task, DEV)
        if credits_of(predictions, task, DEV).mean() <= constant + _INLP_SLACK:
            break
        assert fitted.directions is not None
        directions = fitted.directions.astype(np.float64)
        if task.classes is not None:  # A softmax ignores what all classes' weights share.
            directions -= directions.mean(0)
        # The probe read erased vectors, so only this part of its weights has any effect.
        directions -= directions @ eraser.read.numpy() @ eraser.write.numpy()
        directions /= np.linalg.norm(directions, 2) or 1.0
        eraser = Eraser.orthogonal(mean, np.vstack([eraser.write.numpy(), directions]))
        if eraser.rank == table.shape[1]:
            break
    return eraser
