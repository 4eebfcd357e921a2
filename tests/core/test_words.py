import numpy as np
from hypothesis import given, strategies as st
from machines import quick

from seqaudit.core.words import HASH_BASE, Words, among

codes = st.lists(st.integers(0, 3), max_size=6).map(tuple)
batches = st.lists(codes, max_size=8)


@quick
@given(st.lists(st.tuples(codes, codes, st.integers(0, 7)), max_size=8))
def test_joining_and_cutting_match_tuples(rows):
    heads, tails = Words.of([row[0] for row in rows]), Words.of([row[1] for row in rows])
    cuts = np.array([row[2] for row in rows], np.int64)
    assert list(heads + tails) == [head + tail for head, tail, _ in rows]
    assert list(heads.before(cuts)) == [head[:cut] for head, _, cut in rows]
    assert list(heads.after(cuts)) == [head[cut:] for head, _, cut in rows]
    joined = heads.hashes() + HASH_BASE ** heads.lengths.astype(np.uint64) * tails.hashes()
    assert joined.tolist() == (heads + tails).hashes().tolist()


@quick
@given(batches, batches)
def test_set_operations_match_pythons(some, others):
    words, pool = Words.of(some), Words.of(others)
    assert list(words.distinct()) == list(dict.fromkeys(some))
    assert among(words.hashes(), pool.hashes()).tolist() == [word in others for word in some]
    stemmed = [any(word[: len(stem)] == stem for stem in others) for word in some]
    assert words.beginning_with(pool).tolist() == stemmed
