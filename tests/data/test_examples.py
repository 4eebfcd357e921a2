import string

import pytest

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.data.examples import open_examples, parse_verdict

BITS = Alphabet.of("01")


def read(tmp_path, name, text, alphabet=BITS, unknown=None):
    (tmp_path / name).write_text(text)
    return open_examples(tmp_path / name, alphabet, unknown)


@pytest.mark.parametrize(
    "text",
    [
        "word\tlabel\n0010\t1\n\t1\n10\t0\n",
        "Label;WORD\r\n1;0010\r\n1;\r\n0;10\r\n",
        'My test set\n\n"word","label"\n"0010","1"\n\n"","1"\n"10","0"\n,\n',
        "id, word , label\n7, 0010 , 1\n8,,1\n9, 10 , 0\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    examples = read(tmp_path, "e.csv", text)
    assert examples.words == (tuple("0010"), (), tuple("10"))
    assert examples.labels == ("1", "1", "0")


def test_labels_as_people_write_them():
    labels = ["1", "1,0", "1.00E+00", " TRUE", "0", "-1", "No", "0.7", "n/a", ""]
    assert list(map(parse_verdict, labels)) == [True] * 4 + [False] * 3 + [None] * 3


def test_long_symbols_are_separated_by_spaces(tmp_path):
    examples = read(tmp_path, "e.txt", "not good\n\ngood\n", Alphabet.of(["not", "good"]))
    assert examples.words == (("not", "good"), ("good",))


def test_a_strange_symbol_names_its_line_unless_there_is_an_unknown_token(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*'2'"):
        read(tmp_path, "e.txt", "01\n\n021\n")
    assert read(tmp_path, "e.txt", "02\n", unknown="<unk>").words == (("0", "<unk>"),)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.csv", "01,1\n10,0\n", "not clear which columns"),
        ("e.txt", "01\t1\n", "header line"),
        ("e.csv", "word,label\n0,1,1\n", "3 cells"),
        ("e.txt", "\n\n", "no words"),
    ],
)
def test_ambiguous_files_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.filterwarnings("ignore:.*read as text")
def test_a_separator_is_a_symbol_only_in_a_small_alphabet(tmp_path):
    text = "".join(f"{number:04b}|{number % 2}\n" for number in range(12))
    assert read(tmp_path, "e.txt", text, Alphabet.of("01|")).words[1] == tuple("0001|1")
    assert read(tmp_path, "e.txt", text, Alphabet.of(string.printable)).words[1] == tuple("0001")
