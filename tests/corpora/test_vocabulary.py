"""Vocabularies as people save them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqaudit import InputError
from seqaudit.corpora.vocabulary import special_role
from seqaudit.corpora.vocabulary_files import open_vocabulary, read_vocabulary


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
        ("a\t0\nb\t1\n", "a number beside each token"),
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
