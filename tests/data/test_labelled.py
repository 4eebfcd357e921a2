import gzip

import numpy as np
import pytest

from seqaudit import InputError
from seqaudit.data.labelled import Columns, Row, read_labelled
from seqaudit.training.texts import dataset_from_rows

CLEAN = [("0010", "a"), ("x,y", "b"), ("café", "a")]


def read(tmp_path, name, content, columns=None, encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    rows = read_labelled([tmp_path / name], columns or Columns(), needs_labels=True)
    return [(row.text, row.label) for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("d.csv", 'word,label\n0010,a\n"x,y",b\ncafé,a\n', None),
        ("d.csv", "Export\r\n\r\nClass;Text\r\na;0010\r\nb ; x,y\r\n;\r\na;café", None),
        ("d.txt", "label\tword\na\t0010\nb\tx,y\na\tcafé\n", None),
        ("d.tsv", "Name\tKind\n0010\ta\nx,y\tb\ncafé\ta\n", Columns("name", "Kind")),
        ("d.csv", 'a,z,0010\nb,z,"x,y"\na,z,café', Columns("3", "1")),
        ("d.jsonl", "".join(f'{{"text": "{w}", "label": "{x}"}}\n' for w, x in CLEAN), None),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content, columns, encoding):
    assert read(tmp_path, name, content, columns, encoding) == CLEAN


@pytest.mark.parametrize("names", [("pos.txt", "neg.txt"), ("reviews.pos", "reviews.neg")])
def test_plain_lists_take_their_labels_from_their_names(tmp_path, names):
    for name in (*names, "README.md", ".hidden"):
        (tmp_path / name).write_text("text\n\nword, word\n")
    rows = read_labelled(tmp_path, Columns(), needs_labels=True)
    assert [(row.text, row.label) for row in rows] == [
        (text, label) for label in ("neg", "pos") for text in ("text", "word, word")
    ]


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        ("d.csv", "a,b\nc,d\n", None, "--text-column"),
        ("d.csv", "word,kind\nc,d\n", None, "--label-column"),
        ("d.csv", "word,label\nab,1\ncd,\n", None, "line 3 has no label"),
        ("d.csv", "ab,1\ncd,\n", Columns("1", "2"), "line 2 has no label"),
        ("d.csv", "ab,1\n", Columns("1", "5"), "no column '5'"),
        ("d.txt", "ab\ncd\n", None, "has no labels"),
        ("d.csv", "word,label\n", None, "holds no rows"),
        ("d.jsonl", '{"text": 10, "label": 1}', None, "must be a string"),
    ],
)
def test_what_cannot_be_read_is_explained(tmp_path, name, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content, columns)


@pytest.mark.parametrize("first", ["name,kind", "Report"])
def test_a_line_above_numbered_columns_is_no_row(tmp_path, first):
    with pytest.warns(UserWarning, match="Line 1 .* taken for a header"):
        rows = read(tmp_path, "d.csv", f"{first}\nab,1\ncd,0\n", Columns("1", "2"))
    assert rows == [("ab", "1"), ("cd", "0")]


def test_a_zipped_file_is_read_as_its_inner_name_says(tmp_path):
    (tmp_path / "d.jsonl.gz").write_bytes(gzip.compress(b'{"text": "ab"}'))
    (row,) = read_labelled([tmp_path / "d.jsonl.gz"], Columns(), needs_labels=False)
    assert row.text == "ab"


def classes_of(labels):
    rows = [Row(f"w{n}", label, "") for n, label in enumerate(labels * 6)]
    return dataset_from_rows(rows, np.random.default_rng(0))[0].classes


def test_labels_become_verdicts_only_when_they_are():
    assert classes_of(["TRUE", "false", "1"]) is None
    assert classes_of(["-1", "0", "1"]) == ("-1", "0", "1")
    assert classes_of(["10", "2", "3"]) == ("2", "3", "10")
    with pytest.raises(InputError, match="differ only in case"):
        classes_of(["spam", "Spam", "ham"])
