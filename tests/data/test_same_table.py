"""One file gives `train`, `probe` and `cues` the same texts and labels, however it was saved."""

import json

import pytest

from seqaudit import InputError
from seqaudit.data.corpus import read_corpus
from seqaudit.data.labelled import Columns, read_labelled
from seqaudit.data.task_columns import Wanted
from seqaudit.data.task_data import read_task

ROWS = [("so, good", "1"), ("bad one", "0")]
RECORDS = [{"text": text, "label": int(label)} for text, label in ROWS]


def for_train(path):
    return [(row.text, row.label) for row in read_labelled([path], Columns(), needs_labels=True)]


def for_probe(path):
    return [(e.sentence.text, e.cells["label"]) for e in read_corpus(path).entries]


def for_cues(path):
    data = read_task(path)
    return [(data.text(row), data.classes[data.gold[row]]) for row in range(len(data))]


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


every_reader = pytest.mark.parametrize("read", [for_train, for_probe, for_cues])


@every_reader
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", 'review,label\n"so, good",1.0\nbad one,0\n'),
        ("d.csv", 'word,sentence,label\ngood,"so, good",1\nbad,bad one,0\n'),
        ("d.csv", "Text, label and notes\n\ntext;label\nso, good;1\nbad one;0\n"),
        ("d.csv", '"id, old",text,label\n7,"so, good",1\n8,bad one,0\n'),
        ("d.csv", 'id, text, label\n7, "so, good", 1\n8, "bad one", 0\n'),
        ("joined.csv", 'text,label\n"so, good",1\n\ufefftext,label\nbad one,0\n'),
        ("r.tsv", '"text"\t"label"\n"1"\t"so, good"\t1\n"2"\t"bad one"\t0\n'),
        ("excel.tsv", 'text\tlabel\n"so, good"\t1\nbad one\t0\n'),
        ("d.txt", '"text","label"\n"so, good",1\n"bad one",0\n'),
        ("d.txt", "My data\n\ntext\tlabel\nso, good\t1\nbad one\t0\n"),
        ("d.md", "| text | label |\n|---|:---:|\n| so, good | 1 |\n| bad one | 0 |\n"),
        ("d.txt", "\n".join(map(json.dumps, RECORDS))),
        ("d.json", "\n".join(map(json.dumps, RECORDS))),
        ("d.json", json.dumps(RECORDS)),
        ("d.json", json.dumps(RECORDS, indent=2)),
        ("d.json", '{"text": ["so, good", "bad one"], "label": [1, 0]}'),
        ("pandas.json", '{"text":{"0":"so, good","1":"bad one"},"label":{"0":1,"1":0}}'),
        ("fasttext.txt", "__label__1 so, good\n__label__0 bad one\n"),
        ("senteval.txt", "tr\t1\tso, good\nte\t0\tbad one\n"),
    ],
)
def test_a_file_as_it_is_really_saved(tmp_path, read, name, content):
    assert read(saved(tmp_path, name, content)) == ROWS


@every_reader
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["Spam", "spam", "spam", "ham"], ["spam", "spam", "spam", "ham"]),
        (["+", "-", "-"], ["+", "-", "-"]),
        (["é", "e\u0301", "A", "a"], ["é", "é", "A", "a"]),
    ],
)
def test_labels_are_spelt_alike(tmp_path, read, written, meant):
    path = saved(tmp_path, "d.csv", "text,label\n" + "".join(f"a b,{x}\n" for x in written))
    assert [label for _, label in read(path)] == meant


def test_a_missing_label_is_never_a_class(tmp_path):
    path = saved(tmp_path, "d.csv", "text,label\na b,x\nc d,NaN\n")
    assert (for_probe(path), for_cues(path)) == ([("a b", "x"), ("c d", "")], [("a b", "x")])
    with pytest.raises(InputError, match="line 3 has no label"):
        for_train(path)


@every_reader
def test_half_an_emoji_is_replaced(tmp_path, read):
    line = r'{"text": "\ud83d\ude00 \\ud83d \ud83d", "label": 1}'
    assert read(saved(tmp_path, "d.jsonl", line)) == [("😀 \\ud83d \ufffd", "1")]


@every_reader
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\ndéjà vu,1\n".encode() + "naïve,0\n".encode("cp1252"), "line 3 is not"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04\0\0", "as CSV"),
    ],
)
def test_what_is_not_the_table_is_explained(tmp_path, read, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, "d.csv", content))


def test_a_misnamed_column_is_answered_with_the_header(tmp_path):
    with pytest.raises(InputError, match="only 'sentence', 'label'"):
        read_task(saved(tmp_path, "d.csv", "sentence,label\na b,1\n"), Wanted(label="foo"))


@pytest.mark.parametrize("read", [read_corpus, read_task])
@pytest.mark.parametrize("data", [None, 5, ["A man is here."]])
def test_what_is_not_data_is_explained(read, data):
    with pytest.raises(InputError, match="give sentences as"):
        read(data)
