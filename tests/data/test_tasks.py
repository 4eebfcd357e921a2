import json

import pytest

import seqaudit
from seqaudit import InputError
from seqaudit.data.columns import Wanted
from seqaudit.data.task_data import read_task

ROWS = [(f"a café, no {n}", f'it is "so" {n}', ("yes", "no")[n % 2]) for n in range(12)]
NAMES = ("premise", "hypothesis", "label")


def table(rows, separator="\t", end="\n"):
    def cell(text):
        return text if separator == "\t" else '"' + text.replace('"', '""') + '"'

    return "".join(separator.join(map(cell, row)) + end for row in rows)


def rows_in(data):
    return [(*data.text(row), data.classes[data.gold[row]]) for row in range(len(data))]


def read(tmp_path, name, content, *wanted, encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    return read_task(tmp_path / name, *wanted)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("d.tsv", table([NAMES, *ROWS]), "utf-8"),
        ("d.csv", table([NAMES, *ROWS], ";", "\r\n"), "cp1252"),
        ("d.csv", "My data\n\n" + table([NAMES, *ROWS, ("", "", "")], ","), "utf-8-sig"),
        ("d.csv", table([("Sentence1", "Sentence2", "Gold_Label"), *ROWS]), "utf-16"),
        ("d.txt", table(ROWS), "utf-8"),
        ("d.tsv", table(ROWS, ",").replace('","', '"\t"'), "utf-8"),
        ("d.tsv", table([("first one", "second one", "verdict"), *ROWS]), "utf-8"),
        ("d.tsv", table([("id", *NAMES[::-1]), *(("7", *row[::-1]) for row in ROWS)]), "utf-8"),
        ("d.json", json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS]), "utf-8"),
        ("d.jsonl", "\n".join(json.dumps(dict(zip(NAMES, r, strict=True))) for r in ROWS), "utf-8"),
    ],
    ids=lambda value: value[:9],
)
def test_pairs_are_read_however_they_were_saved(tmp_path, name, content, encoding):
    assert rows_in(read(tmp_path, name, content, encoding=encoding)) == ROWS


@pytest.mark.parametrize(
    ("labels", "classes", "skipped"),
    [
        (["0", "1", "2", "-1", "-", "", "NaN"], ("0", "1", "2"), 4),
        (["-1", "1"], ("-1", "1"), 0),
        (["-1", "0", "1"], ("-1", "0", "1"), 0),
        (["1.0", "1", "0"], ("0", "1"), 0),
        (["Pos", "pos", "pos", "neg"], ("neg", "pos"), 0),
    ],
)
def test_gaps_and_spellings_make_no_class(labels, classes, skipped):
    data = read_task({"text": ["a b"] * len(labels), "label": labels})
    assert (data.classes, sum(data.skipped.values())) == (classes, skipped)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (("option0", "option1"), ["1", "0"]),
        (("option1", "option2"), ["2", "1"]),
        (("choice_a", "choice_b"), ["B", "A"]),
        (("choice_a", "choice_b"), ["sun", "cat"]),
    ],
)
def test_the_right_candidate_is_named_in_any_usual_way(names, labels):
    columns = dict(zip(names, (["moon", "cat"], ["sun", "dog"]), strict=True))
    assert read_task({"question": ["p", "q"], **columns, "label": labels}).gold.tolist() == [1, 0]


def test_a_quoted_line_break_is_told_from_a_quotation_over_two_rows(tmp_path):
    broken = read(tmp_path, "d.tsv", 'text\tlabel\n"so\ngood"\t1\nbad\t0\n')
    assert broken.texts["text"] == ["so\ngood", "bad"]
    spanning = read(tmp_path, "d.tsv", 'text\tlabel\n"So good.\t1\nOr bad."\t0\n')
    assert spanning.texts["text"] == ['"So good.', 'Or bad."']


def test_a_label_that_occurs_once_is_named():
    data = read_task({"text": ["a b"] * 41, "label": ["yes", "no"] * 20 + ["yes."]})
    assert "'yes.'" in data.notes[0]


def test_files_are_splits_if_all_are_named_so_and_else_are_pooled(tmp_path):
    train, test, more = (tmp_path / f"nli-{name}.tsv" for name in ("train", "test", "more"))
    train.write_text(table([NAMES, *ROWS[:8]]), "utf-8")
    test.write_text(table([NAMES, *ROWS[8:]]), "utf-8")
    for given in (tmp_path, [f"test={test}", f"train={train}"]):
        split = read_task(given)
        assert split.parts == ("train", "test") and len(split.rows_of("train")) == 8
    assert "taken for the splits" in read_task(tmp_path).notes[0]
    assert read_task(f"train={tmp_path}").parts == ("train",)
    assert not read_task(train).is_split
    with pytest.raises(InputError, match="Name every file"):
        read_task([test, f"train={train}"])
    more.write_text(table([NAMES, *ROWS]), "utf-8")
    pooled = read_task(tmp_path)
    assert not pooled.is_split and "not taken for splits" in pooled.notes[0]


def test_sentences_in_place_of_file_names_are_explained():
    with pytest.raises(InputError, match="give sentences as"):
        read_task(["A man is here."])


def test_labels_in_front_of_lines_or_in_the_names_of_files(tmp_path):
    data = read(tmp_path, "sst.dev", "1 so good\n0 so bad\n")
    assert (data.text(1), data.gold.tolist()) == ("so bad", [1, 0])
    (tmp_path / "r.pos").write_text("so good\n")
    (tmp_path / "r.neg").write_text("so bad\n")
    assert read_task([tmp_path / "r.pos", tmp_path / "r.neg"]).classes == ("neg", "pos")


@pytest.mark.parametrize(
    ("name", "content", "wanted", "complaint"),
    [
        ("d.tsv", "\n", Wanted(), "is empty"),
        ("d.tsv", table([NAMES]), Wanted(), "no rows"),
        ("d.tsv", table([NAMES, *ROWS]), Wanted(("premise",), label="gold"), "no column 'gold'"),
        ("d.csv", "text,label\na, b,1\n", Wanted(), "line 2 has 3 cells"),
        ("d.jsonl", '{"text": "a"}\n{"text": \n', Wanted(), "line 2 is not valid JSON"),
        ("d.jsonl", '{"body": "a"}\n', Wanted(), "--text-column"),
        ("d.csv", "option0,option1,label\na,b,2\nc,d,0\n", Wanted(), "line 2: the label '2'"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, name, content, wanted, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, name, content, wanted)


def test_a_quotation_over_several_rows_swallows_none_where_rows_differ_in_length(tmp_path):
    lines = [
        "label\ttext\tnote\tmore",
        'yes\t"It begins here\tx',
        "no\tand goes on\tx\ty",
        'yes\tto its end"\tx',
        "no\tafter it\tx",
    ]
    (file := tmp_path / "rows.tsv").write_text("\n".join(lines))
    found = seqaudit.predict(lambda text: "yes", data=file).predictions
    assert [row.word for row in found] == [line.split("\t")[1] for line in lines[1:]]
