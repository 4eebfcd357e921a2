"""A function and a labelled table, as the instruments of an audit are given them."""

import numpy as np

from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.data.examples import Written
from seqaudit.instruments.rows import Rows


def random_texts(count, symbols, lengths, seed=0, glue=""):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(*lengths, count)
    return [glue.join(symbols[x] for x in rng.integers(len(symbols), size=n)) for n in sizes]


def opened_rows(model, texts, labels=None, **options):
    """The oracle, the rows, the domain and a generator."""
    labels = [""] * len(texts) if labels is None else labels
    written = [Written("a row", text, label) for text, label in zip(texts, labels, strict=True)]
    given = open_search(SearchOptions(model, budget=600, **options), written=written)
    rows = Rows.answered(given.oracle, given.typed_examples(), given.rng)
    return given.oracle, rows, given.domain, given.rng
