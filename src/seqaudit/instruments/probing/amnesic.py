"""Is a property used? Erase it, let the model run on, and weigh the damage (Elazar et al. 2021)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from seqaudit.core.words import Floats
from seqaudit.data.sentence import Sentence
from seqaudit.data.splits import TEST
from seqaudit.instruments.probing.erasers import Eraser, Method, inlp, leace
from seqaudit.instruments.probing.features import Features
from seqaudit.instruments.probing.result_types import Erasure, Verdict
from seqaudit.instruments.probing.scores import Probe, mean_interval
from seqaudit.instruments.probing.task import Task, numbered
from seqaudit.models.capabilities.encoder import Edit, Encoder, Layer
from seqaudit.models.compute.batches import by_length

DRAWS = 5

# Test sentences of this many words in all are run again, or more if those are too few.
_MOST_WORDS = 3000
_FEWEST_SENTENCES = 100
_BATCH_WORDS = 256
_NEGLIGIBLE = 1e-3  # nats


def erase_and_run(
    encoder: Encoder, layer: Layer, table: Floats, task: Task, method: Method, seed: int
) -> Erasure:
    """`table` has the vector of each example. Damage is KL divergence from the intact outputs."""
    eraser = leace(table, task) if method == "leace" else inlp(table, task)
    rng = np.random.default_rng(seed)
    randoms = [eraser.random_like(rng) for _ in range(DRAWS)]
    test = table[task.rows(TEST)[:5000]]
    variance = np.square(test - eraser.mean.numpy()).sum() or 1.0
    moved = [float(np.square(each.on(test) - test).sum() / variance) for each in (eraser, *randoms)]
    erasure = partial(
        Erasure,
        method=method,
        rank=eraser.rank,
        score_after=Probe().score(Features.of(eraser.on(table)), task).value,
        moved=moved[0],
        random_moved=float(np.mean(moved[1:])),
    )
    if encoder.own_task is None:
        return erasure()

    sentences = _test_sentences(task, rng)
    divergence, changed = _damage(encoder, layer, sentences, [eraser, *randoms])
    excess = divergence[0] - divergence[1:].mean(0)
    low, high = mean_interval(excess, numbered([sentence.identity for sentence in sentences]))
    means = divergence.mean(1)
    verdict: Verdict
    if means[0] <= max(means[1:].mean(), _NEGLIGIBLE):
        verdict = "unused"
    else:
        verdict = "used" if low > 0 and means[0] > means[1:].max() else "unclear"
    return erasure(
        sentences=len(sentences),
        damage=float(means[0]),
        random_damage=means[1:].tolist(),
        excess_interval=(low, high),
        changed=float(changed[0].mean()),
        random_changed=float(changed[1:].mean()),
        verdict=verdict,
    )


def _test_sentences(task: Task, rng: np.random.Generator) -> list[Sentence]:
    owners = rng.permutation(np.unique(task.owner[task.split == TEST]))
    sentences = [task.sentences[owner] for owner in owners]
    fitting = int(np.searchsorted(np.cumsum(list(map(len, sentences))), _MOST_WORDS))
    return sentences[: max(fitting, _FEWEST_SENTENCES)]


def _damage(
    encoder: Encoder, layer: Layer, sentences: Sequence[Sentence], erasers: Sequence[Eraser]
) -> tuple[Floats, Floats]:
    """For each eraser and sentence: the mean divergence, and the share of answers that change."""
    divergence, changed = np.zeros((2, len(erasers), len(sentences)))
    for batch in by_length(np.array(list(map(len, sentences))), _BATCH_WORDS, _BATCH_WORDS // 16):
        chosen = [sentences[at] for at in batch]
        logits, owners = encoder.outputs(chosen)
        intact, counts = logits.log_softmax(1), np.bincount(owners)
        chances, answers = intact.exp(), intact.argmax(1)
        for at, eraser in enumerate(erasers):
            edited = encoder.outputs(chosen, Edit(layer, eraser)).logits.log_softmax(1)
            nats = torch.einsum("rc,rc->r", chances, intact - edited).clamp(min=0)
            divergence[at, batch] = np.bincount(owners, nats.numpy()) / counts
            changed[at, batch] = np.bincount(owners, (edited.argmax(1) != answers).numpy()) / counts
    return divergence, changed
