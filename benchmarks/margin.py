"""Queries to a rare fault, beside random sampling and Hypothesis. Usage: margin.py [NAME...]

seqaudit's count is the median of five seeds, and includes shrinking. Each peer then gets that many
queries, or 1,000 if that is more. Hypothesis draws from `from_regex`, with the margin as its
`target`, and runs with one seed because it is slow. A miss is a miss: nothing is extrapolated.
"""

import statistics
import sys
import time
from contextlib import suppress

import numpy as np
from common import print_header, print_row
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies as st, target
from planted_margins import LANGUAGE, LENGTH, LETTERS, planted

import seqaudit

SEEDS = 5
FEWEST_QUERIES = 1_000
NOTHING = r"regex:[^\s\S]"


class Stop(BaseException):
    """Ends a run of Hypothesis, which would shrink an ordinary exception."""


def leads(model, texts):
    """The logit by which the model accepts each. Above zero, that is a fault."""
    scores = model.scores(model.alphabet.encode(texts))
    return scores[:, 1] - scores[:, 0]


def own_run(model, number):
    """The queries to the first fault, or None, and the seconds of CPU."""
    began = time.process_time()
    result = seqaudit.check(model, NOTHING, within=f"regex:{LANGUAGE}", max_faults=1, seed=number)
    return result.search.work if result.faults else None, time.process_time() - began


def sampling_finds(model, queries, number):
    letters = np.random.default_rng(number).choice(list(LETTERS), (queries, LENGTH))
    return leads(model, ["".join(row) + ".com" for row in letters.tolist()]).max() > 0


def hypothesis_queries(model, queries):
    """Those to its first fault, or None."""
    seen = []

    @seed(0)
    @settings(
        max_examples=queries,
        phases=[Phase.generate, Phase.target],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.from_regex(LANGUAGE, fullmatch=True))
    def rejects(text):
        seen.append(float(leads(model, [text])[0]))
        target(seen[-1])
        if seen[-1] > 0 or len(seen) == queries:
            raise Stop

    with suppress(Stop):
        rejects()
    return len(seen) if seen[-1] > 0 else None


def main():
    own_columns = "seqaudit finds", "Queries", "Longest (CPU s)"
    print_header("Fault", "Rarity", *own_columns, "Peers' queries", "Random finds", "Hypothesis")
    for fault in planted():
        if not fault.name.startswith(tuple(sys.argv[1:]) or ""):
            continue
        model = fault.model.classifier()
        counts, seconds = zip(*(own_run(model, number) for number in range(SEEDS)), strict=True)
        found = [count for count in counts if count is not None]
        median = int(statistics.median(found)) if found else 0
        queries = max(median, FEWEST_QUERIES)
        sampled = sum(sampling_finds(model, queries, number) for number in range(SEEDS))
        needed = hypothesis_queries(model, queries)
        print_row(
            fault.name,
            f"{'' if fault.is_exact else 'at most '}{fault.rarity:.0e}",
            f"{len(found)} of {SEEDS}",
            f"{median:,}" if found else "",
            f"{max(seconds):.1f}",
            f"{queries:,}",
            f"{sampled} of {SEEDS}",
            "miss" if needed is None else f"found at {needed:,}",
        )


if __name__ == "__main__":
    main()
