"""Shared by the tests of models that foreign code runs."""

import numpy as np
import torch


def said(model):
    return " ".join(model.description.assumptions)


def doubted(model):
    return " ".join(model.description.caveats)


@torch.no_grad()
def by_the_author(run, words, tokens, pad_to=None):
    """One word at a time, padded on the right with row 0. `run` takes ids of [1, length]."""
    rows = [[tokens.index(symbol) for symbol in word] for word in words]
    if pad_to is not None:
        rows = [(row + [0] * pad_to)[:pad_to] for row in rows]
    return np.concatenate([run(torch.tensor([row])).reshape(1, -1).numpy() for row in rows])
