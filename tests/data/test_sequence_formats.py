"""Traces, FLaRe's folders and FASTA."""

import gzip

import pytest

import seqaudit
from seqaudit import InputError
from seqaudit.core import files
from seqaudit.core.alphabet import Alphabet
from seqaudit.data.columns import Wanted
from seqaudit.data.corpus import read_corpus
from seqaudit.data.examples import read_examples
from seqaudit.data.labelled import Columns, read_labelled
from seqaudit.data.streaming import stream_sheets
from seqaudit.data.task_data import read_task

TAYSIR = "3 4\n4 2 0 1 3\n2 2 3\n3 2 1 3\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="traces.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def examples(path, alphabet=None):
    return [(example.word, example.label) for example in read_examples(path, alphabet)]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("3 12\n1 2 0 11\n0 0\n1 1 7\n", ["1", "0", "1"]),
        ("3\t12\r\n1\t2\t0 11 \r\n0\t0\r\n\r\n-1\t1\t7", ["1", "0", ""]),
        ("3 12\n1 2 0 11\n-1 0\n1 1 7\n", ["1", "-1", "1"]),
        ("3 12\n-1 2 0 11\n-1 0\n-1 1 7\n", ["", "", ""]),
        ("3 12\n2 0 11\n0\n1 7\n", ["", "", ""]),
    ],
)
def test_traces_with_and_without_labels(saved, text, labels):
    assert examples(saved(text)) == list(zip([("0", "11"), (), ("7",)], labels, strict=True))


def test_a_model_is_scored_against_the_labels_of_traces(saved):
    path = saved("4 2\n1 0\n0 2 0 1\n1 3 1 0 1\n1 1 0\n")
    result = seqaudit.predict(lambda word: word.count("1") % 2 == 0, alphabet="01", data=path)
    assert (result.to_dict()["rows"], result.to_dict()["accuracy"]["count"]) == (4, 4)


def test_start_and_end_symbols_stay_only_if_the_model_reads_them_as_symbols(saved):
    path, bare = saved(TAYSIR), [("0", "1"), (), ("1",)]
    assert [word for word, _ in examples(path, Alphabet.of("01"))] == bare
    assert examples(path, Alphabet.of("0123"))[1][0] == ("2", "3")
    corpus = read_corpus(path)
    assert [each.words for each in corpus.sentences] == bare and "--bos" in corpus.notes[0]


def test_traces_are_spaced_as_the_model_needs(saved, monkeypatch):
    monkeypatch.setattr(files, "_PIECE_BYTES", 100)
    path = saved("40 11\n" + "2 1 0\n" * 40)
    for symbols, text in ((["0", "1"], "10"), (["0", "1", "10"], "1 0")):
        ((sheet, _),) = stream_sheets(path, Wanted(alphabet=Alphabet.of(symbols)))
        assert sheet.cells["text"] == [text] * 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("30 2\n" + "1 2 0 1\n" * 20, "announces 30 words in its first line, but holds 20"),
        ("21 2\n" + "1 2 0 1\n" * 20 + "1 5 0\n", "line 22 is not like the others"),
        (">a\nACGT\n>b\n", "line 3 names a sequence, but none follows"),
    ],
)
def test_a_file_that_is_cut_short_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_examples(saved(text))


def test_a_folder_of_flare(tmp_path, saved):
    (tmp_path / "main.tok.gz").write_bytes(gzip.compress(b"1 PUSH 0\n\n0\n\n"))
    saved("[]\n", "next-symbols.jsonl")
    labels = saved("1\n0\n0\n1\n", "labels.txt")
    right = [(("1", "PUSH", "0"), "1"), ((), "0"), (("0",), "0"), ((), "1")]
    assert examples(tmp_path) == right
    rows = read_labelled([tmp_path / "main.tok.gz", labels], Columns(), needs_labels=True)
    assert [(row.symbols, row.label) for row in rows] == right
    assert labels in read_task(tmp_path).files
    saved("1\n0\n", "labels.txt")
    with pytest.raises(InputError, match=r"has 4 lines, but .* has 2 labels"):
        read_examples(tmp_path)


def test_fasta_files_are_labelled_by_their_names(tmp_path, saved):
    saved(";old comment\n>one, text|label\nACG\nTT\n\n>two\nGG\n", "bound.txt")
    saved(">three\nCA\n", "free.fa")
    assert examples(tmp_path) == [("ACGTT", "bound"), ("GG", "bound"), ("CA", "free")]


def test_words_of_angle_brackets_are_no_fasta(saved):
    assert examples(saved("><\n<>\n")) == [("><", ""), ("<>", "")]


def test_a_network_of_taysir_reads_its_own_words(shared):
    folder = shared / "networks/published/taysir-1.10-gru"
    model = seqaudit.load(folder / "model.pth", alphabet="0123456", bos="5", eos="6")
    words = read_examples(folder / "valid.words", model.alphabet)
    assert len(words) == 968 and all(set(each.word) <= set("01234") for each in words)
