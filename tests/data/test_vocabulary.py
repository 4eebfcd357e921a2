"""Vocabularies as people save them."""

import argparse
import json
import pickle

import pytest
from hypothesis import given, settings, strategies as st

from seqaudit import InputError
from seqaudit.data.vocabulary import special_role
from seqaudit.data.vocabulary_files import open_vocabulary, read_vocabulary


def read(tmp_path, content, name="vocab.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_vocabulary(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        "<pad>\nä\nb\n",
        "<pad>\r\nä \r\n\r\nb",
        "<pad>\nä\nb\n".encode("utf-8-sig"),
        "<pad>\nä\nb\n".encode("utf-16"),
        "<pad>\nä\nb\n".encode("cp1252"),
        '["<pad>", "ä", "b"]',
        '{"b": 2, "<pad>": 0, "ä": 1}',
        '{"2": "b", "0": "<pad>", "1": "ä"}',
        '{"size": 3, "stoi": {"b": 2, "<pad>": 0, "ä": 1}}',
        "<pad> 0\nä 1\nb 2\n",
        "b\t2\r\n<pad>\t0\r\nä\t1\r\n",
        "0\t<pad>\n1\tä\n2\tb\n",
        "word,index\n<pad>,0\nä,1\nb,2\n",
        ",0\n0,<pad>\n1,ä\n2,b\n",
        pickle.dumps({"b": 2, "<pad>": 0, "ä": 1}),
        pickle.dumps(["<pad>", "ä", "b"], protocol=2),
        pickle.dumps(argparse.Namespace(itos=["<pad>", "ä", "b"])),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, content):
    vocabulary = read(tmp_path, content)
    assert vocabulary.tokens == ("<pad>", "ä", "b")
    assert (vocabulary.alphabet.symbols, vocabulary.rows) == (("ä", "b"), [1, 2])


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.text(min_size=1).filter(lambda t: not special_role(t)), min_size=1, unique=True))
def test_json_keeps_any_tokens(tmp_path_factory, tokens):
    folder = tmp_path_factory.getbasetemp()
    assert read(folder, json.dumps(tokens), "v.json").alphabet.symbols == tuple(tokens)


def test_only_the_listed_names_are_special():
    tokens = ["[PAD]", "<unk>", "<s>", "</s>", "[CLS]", "<b>", "pad", "<"]
    vocabulary = open_vocabulary(None, tokens)
    assert vocabulary.alphabet.symbols == ("<b>", "pad", "<")
    assert vocabulary.with_unknown().rows == [1, 5, 6, 7]


def test_a_line_of_one_space_is_a_symbol_and_so_is_a_bracket(tmp_path):
    assert read(tmp_path, "[\n \n]\n").tokens == ("[", " ", "]")


@pytest.mark.parametrize("tokens", [{"a": 1, "b": 2}, ["", "a", "b"]])
def test_an_unnamed_row_0_is_for_padding(tokens):
    vocabulary = open_vocabulary(None, tokens)
    assert (vocabulary.rows, vocabulary.padding_row) == ([1, 2], 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\na\n", "repeats 'a'"),
        ("\n", "empty"),
        ("<pad>\n", "empty"),
        ("the 90\nof 41\na 41\n", "do not count up"),
        ("the 3\nof 2\na 1\n", "do not count up"),
        ("1 0\n2 1\n3 2\n", "either could be the rows"),
        ("a 0\nb 1\na 2\n", "repeats 'a'"),
        ('{"a": 0, "b": 0}', "each token needs its own row"),
        ('{"a": 0, "b": 99999999999}', "each token needs its own row"),
        ('{"model": {"vocab": []}}', "must be a list of tokens"),
        ('["a", "b"', "not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_one_option_at_a_time():
    assert open_vocabulary(None, None, "good, bad").tokens == ("good", "bad")
    with pytest.raises(InputError, match="only one of"):
        open_vocabulary("ab", ["a", "b"])


def test_rows_may_be_given_to_blanks_and_separators(tmp_path):
    assert read(tmp_path, "a 1\n  2\n, 3\n7 4\nb 5\n").tokens == (None, "a", " ", ",", "7", "b")


@pytest.mark.parametrize(
    "content", ['token\n0\n","\nb\n', '0\n","\nb\n', '0\n0\n","\nb\n', '"0"\r\n","\r\n"b"']
)
def test_a_table_of_one_column(tmp_path, content):
    assert read(tmp_path, content, "vocab.csv").tokens == ("0", ",", "b")


def test_what_only_the_embedding_can_decide_is_kept_open(tmp_path):
    assert read(tmp_path, "\na\nb\n\n").other_readings == ((None, "a", "b"),)
    assert read(tmp_path, "letter\na\nb\n", "vocab.csv").other_readings == (("a", "b"),)
