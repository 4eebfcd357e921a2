"""Description length: the bits that the labels cost a sender who shares the vectors.

This is the online code of Voita and Titov (2020). Each block of labels is coded by a probe that was
fitted to the blocks before it.
"""

import math
from itertools import pairwise

import numpy as np
from scipy.special import log_softmax  # type: ignore[import-untyped]

from seqaudit.data.splits import TRAIN
from seqaudit.instruments.probing.features import Features, chunks
from seqaudit.instruments.probing.result_types import DescriptionLength
from seqaudit.instruments.probing.scores import Probe, fit
from seqaudit.instruments.probing.task import Task

_CUTS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.25, 12.5, 25, 50, 100)  # percent


def description_length(probe: Probe, features: Features, task: Task) -> DescriptionLength:
    assert task.classes is not None
    order = np.random.default_rng(probe.seed).permutation(task.rows(TRAIN))
    cuts = sorted({max(2, round(len(order) * percent / 100)) for percent in _CUTS})
    classes = len(task.classes)
    nats = prior_nats = cuts[0] * math.log(classes)
    for known, end in pairwise(cuts):
        outputs = fit(probe.on(features, task, order[:known]), task).outputs
        for rows in chunks(order[known:end]):
            chances = log_softmax(outputs(rows).astype(np.float64), axis=1)
            nats -= chances[np.arange(len(rows)), task.targets[rows]].sum()
        counts = np.bincount(task.targets[order[:known]], minlength=classes) + 1
        prior_nats -= np.log(counts / counts.sum())[task.targets[order[known:end]]].sum()
    uniform = len(order) * math.log(classes)
    return DescriptionLength(
        bits=nats / math.log(2),
        prior_bits=prior_nats / math.log(2),
        uniform_bits=uniform / math.log(2),
        compression=uniform / nats,
    )
