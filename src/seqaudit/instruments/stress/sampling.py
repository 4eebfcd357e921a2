"""Stratified samples that stay stratified wherever they are cut off."""

import numpy as np

from seqaudit.core.words import Floats, Ints


def stratified_order(strata: Ints, rng: np.random.Generator) -> Ints:
    """Each stratum comes once first, and then in proportion to the square root of its size.

    That lies between equal shares, which suit the figures by category, and proportional ones,
    which suit the total.
    """
    sizes = np.bincount(strata)
    together = np.lexsort((rng.random(len(strata)), strata))
    own = strata[together]
    rank = np.arange(len(strata)) - (sizes.cumsum() - sizes)[own]
    return together[np.lexsort((-sizes[own], rank / np.sqrt(sizes[own])))]


def weights_of(strata: Ints, drawn: Ints) -> Floats:
    """How many rows each drawn row stands for."""
    own = strata[drawn]
    return np.bincount(strata)[own] / np.bincount(own)[own]
