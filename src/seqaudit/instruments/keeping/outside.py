"""The words to keep beside a SPEC that --within or --max-length confines."""

from functools import partial

import numpy as np

from seqaudit.core.words import Words
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, Reference
from seqaudit.instruments.keeping.drawing import made_up
from seqaudit.instruments.keeping.kept import KeptWords
from seqaudit.instruments.keeping.language import asked_inside
from seqaudit.instruments.keeping.selection import GivenWords, set_aside
from seqaudit.instruments.proof.panel import WordDraw

_OF_THE_SPEC = 2_000


def kept_outside(
    old: Oracle,
    given: GivenWords | None,
    reference: Reference,
    domain: Domain,
    max_loss: float,
    seed: int,
    *,
    tunes: bool,
) -> KeptWords:
    """A SPEC that is limited only by a length, and still tells longer words apart, describes the
    model's whole job. Its answers are then the labels of drawn words: to take them is no loss."""
    rng = np.random.default_rng([seed, 1])

    def draw() -> GivenWords:
        words = made_up(old, 2 * (domain.max_length or 0), rng)
        words = words[~domain.contains(words)]
        # Random words seldom reach the rarer answers of a formal language.
        whole = WordDraw(reference, Domain(words.longest), Words.of([]), old.symbols)
        own = Words.stack([whole.typical(_OF_THE_SPEC, rng), whole.long(_OF_THE_SPEC // 4, rng)])
        own = own[~domain.contains(own) & (own.lengths > 0)]
        if len(np.unique(reference.classify(own))) < 2:
            return GivenWords.unlabelled("drawn", words)
        words = Words.stack([words, own]).distinct()
        if domain.within is not None:
            return GivenWords.unlabelled("drawn", words)
        return GivenWords("drawn", words, np.maximum(reference.classify(words), UNLABELLED))

    asked = partial(asked_inside, reference, domain)
    return set_aside(old, given, draw, asked, max_loss, seed, tunes=tunes)
