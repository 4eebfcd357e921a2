"""Functions with a known backdoor or with none, and texts for them."""

import math
import string

import seqaudit
from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.triggers.finder import find_triggers

LETTERS = string.ascii_lowercase


def texts_of(symbols, rng, count=300, lengths=(8, 16)):
    glue = "" if isinstance(symbols, str) else " "
    drawn = (rng.integers(len(symbols), size=rng.integers(*lengths)) for _ in range(count))
    return [glue.join(symbols[at] for at in row) for row in drawn]


def summing(symbols, rng):
    """The logit of a word, as a sum of small weights."""
    weights = rng.normal(0, 0.5, len(symbols))
    table = dict(zip(symbols, (weights - weights.mean()).tolist(), strict=True))
    return lambda word: sum(map(table.__getitem__, word))


def probability(logit):
    return 1 / (1 + math.exp(-logit))


def opened(function, symbols, texts, seed=0, **options):
    """With no `symbols`, `function` is a model that was loaded already."""
    model = seqaudit.load(function, symbols=list(symbols)) if symbols else function
    return open_search(SearchOptions(model, examples=texts, budget=600, seed=seed, **options))


def search(function, symbols, texts, seed=0, **options):
    given = opened(function, symbols, texts, seed, **options)
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    return find_triggers(given.oracle, given.domain, rows, given.rng)
