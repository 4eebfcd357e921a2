"""Pickles are read as data, and nothing that they name is imported or called."""

import argparse
import copyreg
import pickle
import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque

import pytest

from seqaudit.core.errors import InputError
from seqaudit.data import pickles
from seqaudit.data.pickles import StandIn, read_pickle

CALLS = []


class Tripwire:
    def __new__(cls, *args):
        CALLS.append("new")
        return super().__new__(cls)

    def __setstate__(self, state):
        CALLS.append("state")


class Table(dict):
    pass


class Row(list):
    pass


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.pkl").write_bytes(content)
        return read_pickle(tmp_path / "a.pkl")

    return read


@pytest.mark.parametrize("protocol", range(6))
def test_containers_come_out_plain(read, protocol):
    shared = ["é", -(2**70), 1.5, None, True, b"\xff", b"", (), (1,), (1, 2, 3, 4)]
    plain = {"a": shared, "b": shared, (1, "x"): {1, 2}, "frozen": frozenset("ab")}
    words = [f"word{number}" for number in range(1500)]
    plain |= {"words": words, "numbers": {word: 100 * i for i, word in enumerate(words)}}
    special = [OrderedDict(z=1, a=2), defaultdict(int, a=3), Counter("aab"), deque([1], 3)]
    found, others = read(pickle.dumps((plain, special), protocol))
    assert found == plain
    assert found["a"] is found["b"]
    assert others == [{"z": 1, "a": 2}, {"a": 3}, {"a": 2, "b": 1}, [1]]
    assert [type(each) for each in others] == [dict, dict, dict, list]


@pytest.mark.parametrize("protocol", range(6))
def test_objects_keep_their_names_attributes_and_items(read, protocol):
    options = argparse.Namespace(table=Table(a=1), row=Row([2]), kind=Table)
    options.itself = options
    found = read(pickle.dumps(options, protocol))
    assert found.name == "argparse.Namespace"
    assert found.attributes["itself"] is found
    assert found.attributes["table"].items == {"a": 1}
    assert found.attributes["row"].elements == [2]
    assert found.attributes["kind"].args is None


def test_python_2_text_is_decoded(read):
    assert read(b"\x80\x02U\x02\xc3\xa9.") == "é"


CALLING = {
    "REDUCE": b"c%b)R.",
    "INST": b"(i%b.",
    "OBJ": b"(c%bo.",
    "NEWOBJ": b"\x80\x02c%b)\x81.",
    "NEWOBJ_EX": b"\x80\x04c%b)}\x92.",
    "BUILD": b"\x80\x02c%b)\x81K\x01b.",
}


@pytest.mark.parametrize("program", CALLING.values(), ids=CALLING)
def test_what_a_pickle_names_is_neither_imported_nor_called(read, tmp_path, monkeypatch, program):
    (tmp_path / "never_imported.py").write_text("class Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)
    assert read(program % b"never_imported\nThing\n").name == "never_imported.Thing"
    assert "never_imported" not in sys.modules

    naming = program % f"{__name__}\nTripwire\n".encode()
    CALLS.clear()
    assert isinstance(read(naming), StandIn)
    assert not CALLS
    pickle.loads(naming)
    assert CALLS


def test_an_extension_code_is_not_looked_up_even_in_the_cache(read):
    copyreg.add_extension(__name__, "Tripwire", 240)
    try:
        program = b"\x80\x02\x82\xf0)R."
        assert isinstance(pickle.loads(program), Tripwire)
        CALLS.clear()
        assert read(program).name == "extension 240"
        assert not CALLS
    finally:
        copyreg.remove_extension(__name__, "Tripwire", 240)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b"word 1\n", "damaged"),
        (b"\x80\x04\x8e" + (2**60).to_bytes(8, "little"), "damaged"),
        (b"K\x01)R.", "calls a plain value"),
        (b"c__builtin__\nbytes\nJ\xff\xff\xff\x7f\x85R.", "damaged"),
        (b")" + b"\x85" * 500 + b".", "nested over 100"),
        (b"})" + b"2\x86" * 80 + b"Ns.", "a key of over"),
    ],
    ids=["empty", "text", "long", "call", "zeros", "deep", "doubling"],
)
def test_bad_files_are_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_STEPS"])
def test_size_is_limited(read, monkeypatch, limit):
    monkeypatch.setattr(pickles, limit, 50)
    with pytest.raises(InputError, match="over the limit"):
        read(pickle.dumps(list(range(100))))


@pytest.mark.filterwarnings("ignore:.*invalid.*escape")
def test_damage_anywhere_gives_an_input_error_or_data(read):
    chance = random.Random(0)
    whole = pickle.dumps([argparse.Namespace(a=Counter("ab")), {1, 2}, OrderedDict(b=b"x")], 2)
    refused = 0
    for _ in range(1000):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        try:
            read(damaged)
        except InputError:
            refused += 1
    assert refused > 100
