"""The properties of a file, each as something to tune on."""

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.demand import Demand
from seqaudit.instruments.keeping.kept import Part
from seqaudit.instruments.keeping.language import LanguageDemand
from seqaudit.instruments.keeping.on_rows import EditDemand, ReleaseDemand
from seqaudit.instruments.properties.answers import encoded
from seqaudit.instruments.properties.claim import Claim
from seqaudit.instruments.properties.edits import EditClaim
from seqaudit.instruments.properties.releases import ReleaseClaim
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.instruments.properties.words import WordsClaim

_TRIAL_DRAWS = 2_000


def demand_of(
    claim: Claim, before: PropertyVerdict, old: Oracle, parts: Ints, rng: np.random.Generator
) -> Demand:
    """`before` is how the old model fared, and `parts` has the `Part` of each row of the data."""
    demand: Demand
    if isinstance(claim, WordsClaim):
        demand = _language(claim, before, old, np.flatnonzero(parts == Part.TUNING), rng)
    elif isinstance(claim, EditClaim):
        demand = EditDemand(claim, old, parts, rng)
    else:
        assert isinstance(claim, ReleaseClaim)
        demand = ReleaseDemand(claim, old, parts, rng)
    demand.tolerance, demand.failed = claim.tolerance, before.outcome == "fails"
    return demand


def _language(
    claim: WordsClaim, before: PropertyVerdict, old: Oracle, rows: Ints, rng: np.random.Generator
) -> LanguageDemand:
    def draw(count: int, rng: np.random.Generator) -> Words:
        return claim.drawer.draw(count, rng, rows)

    faults = encoded(old.model, [fault.word for fault in before.faults]).words
    seeds = claim.domain.restrict(Words.stack([faults, claim.examples.words[rows]]))
    return LanguageDemand(claim.reference, claim.domain, draw, seeds, rng)


def noting_repeats(
    claim: Claim, after: PropertyVerdict, rng: np.random.Generator
) -> PropertyVerdict:
    """A small language has no cases that tuning did not see, which the verdict must say."""
    if not isinstance(claim, WordsClaim):
        return after
    drawn = claim.drawer.draw(_TRIAL_DRAWS, rng)
    if len(drawn.distinct()) >= 0.99 * len(drawn):
        return after
    note = (
        "Its language is small at some lengths, so the fresh cases repeat some that were tuned on."
    )
    return after.model_copy(update={"notes": [*after.notes, note]})
