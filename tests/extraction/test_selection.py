"""The compiled parts of the beam against plain NumPy."""

import numpy as np
from hypothesis import given, settings, strategies as st

from seqaudit.instruments.extraction.search.geometry import Centres, cells_and_remoteness
from seqaudit.instruments.extraction.search.selection import lowest_in_each_group


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(1, 9), st.integers(18, 200), st.integers(0, 99))
def test_each_group_gives_its_lowest_rows_by_each_score(count, kinds, width, seed):
    rng = np.random.default_rng(seed)
    groups, scores = rng.integers(kinds, size=count) << 20, list(rng.random((2, count)))
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    fitting = (n for n in range(width, 0, -1) if sum(len(x[:n]) for x in members) <= width // 2)
    quota = next(fitting)
    lowest = [rows[score[rows].argsort()[:quota]] for rows in members for score in scores]
    found = lowest_in_each_group(groups, scores, width, rng)
    assert found.tolist() == np.unique(np.concatenate(lowest)).tolist()


def test_ties_and_nans_still_give_a_full_beam():
    score = np.array([np.nan, 1, 1, np.nan, 1] * 20)
    rng = np.random.default_rng(0)
    assert len(lowest_in_each_group(np.zeros(100, np.int64), [score], 10, rng)) == 10


def test_belonging_is_the_lead_over_the_nearest_other_centre():
    rng = np.random.default_rng(0)
    vectors, groups = rng.standard_normal((200, 37), np.float32), np.arange(200) % 40
    means = np.array([vectors[groups == group].mean(0) for group in range(40)])
    halves = ((vectors[:, None] - means) ** 2).sum(2) / 2
    own = halves[np.arange(200), groups]
    halves[np.arange(200), groups] = np.inf
    found = Centres(41, 37).belonging(vectors, groups)
    np.testing.assert_allclose(found, halves.min(1) - own, atol=1e-3)


def test_cells_part_clusters_and_an_outlier_is_most_remote():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((200, 5), np.float32) / 100
    vectors[:100] += 1
    vectors[7] += 5
    cells, remoteness = cells_and_remoteness(vectors, 8, rng)
    assert not set(cells[:100]) & set(cells[100:])
    assert remoteness.argmax() == 7
