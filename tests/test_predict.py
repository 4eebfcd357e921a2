"""`predict`: a model's own answers, for a data set of any size."""

import csv
import gzip
import json

import numpy as np
import pytest
import torch
from models.sources import Network

import seqaudit
from seqaudit import InputError
from seqaudit.core import files
from seqaudit.core.budget import progress_to
from seqaudit.data.columns import Wanted
from seqaudit.data.streaming import stream_sheets

WORDS = ["a", "cab", "bb", "abcabc", "ca"]


@pytest.fixture
def checkpoint(tmp_path):
    """A file of weights, and the probabilities that torch gives for `WORDS`."""
    network = Network("gru", 3).eval()
    torch.save(network.state_dict(), tmp_path / "net.pt")
    with torch.no_grad():
        logits = [network(torch.tensor([["abc".index(x) for x in word]]))[0] for word in WORDS]
    return tmp_path / "net.pt", torch.stack(logits).softmax(1).numpy()


def table(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def test_answers_come_in_order_in_both_files(cli, tmp_path, checkpoint, open_report):
    file, right = checkpoint
    data = table(tmp_path / "words.txt", [[word] for word in WORDS])
    run = cli("predict", file, "--alphabet", "abc", "--classes", "ham,spam", "--data", data)
    predictions, labels = run.result["predictions"], [["ham", "spam"][p.argmax()] for p in right]
    assert [(row["word"], row["label"]) for row in predictions] == [
        *zip(WORDS, labels, strict=True)
    ]
    np.testing.assert_allclose([row["probabilities"] for row in predictions], right, atol=1e-6)
    with (run.folder / "predictions.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    np.testing.assert_allclose([float(row["p:spam"]) for row in rows], right[:, 1], atol=1e-6)
    assert "abcabc" in open_report(run.folder).inner_text("body")
    assert cli("report", run.folder).status == 0


def test_labels_keep_the_models_order_whichever_accepts(checkpoint):
    file, right = checkpoint
    options = {"alphabet": "abc", "classes": "ham,spam", "accept": "ham"}
    result = seqaudit.predict(file, data=WORDS, **options).to_dict()
    assert result["labels"] == ["ham", "spam"]
    np.testing.assert_allclose(
        [row["probabilities"] for row in result["predictions"]], right, atol=1e-6
    )


def test_the_datas_own_probabilities_are_compared(tmp_path, checkpoint):
    file, right = checkpoint
    rows = [
        ["word", "p:spam", "p:ham"],
        *([w, *p[::-1]] for w, p in zip(WORDS, right, strict=True)),
    ]

    def compared():
        data = table(tmp_path / "known.tsv", rows)
        return seqaudit.predict(file, data=data, alphabet="abc", classes="ham,spam")

    assert "are those of the data on all 5" in compared().conclusion
    rows[2][1] += 0.25
    comparison = compared().to_dict()["comparison"]
    assert comparison == {"rows": 5, "differing": 1, "largest": pytest.approx(0.25), "worst": "cab"}


def test_accuracy_goes_by_the_names_of_the_labels():
    def model(text):
        return "long" if len(text) > 2 else "short"

    data = {"text": WORDS, "label": ["Short", "long", "long", "long", ""]}
    accuracy = seqaudit.predict(model, data=data).to_dict()["accuracy"]
    assert (accuracy["count"], accuracy["of"], accuracy["majority"]) == (3, 4, 0.75)
    assert accuracy["confusions"] == [
        {"expected": "long", "label": "short", "count": 1, "example": "bb"}
    ]
    other = seqaudit.predict(model, data=data | {"label": list("xyyyx")}).to_dict()
    assert other["accuracy"] is None and "--label-map" in other["notes"][0]
    mapped = seqaudit.predict(
        model, data=data | {"label": list("xyxyx")}, label_map="x=short,y=long"
    )
    assert mapped.to_dict()["accuracy"]["share"] == 1


def test_a_row_that_cannot_be_read_keeps_its_place_and_is_counted(checkpoint):
    result = seqaudit.predict(checkpoint[0], data=["ab", "aB", "c"], alphabet="abc")
    assert [row["label"] is None for row in result.to_dict()["predictions"]] == [False, True, False]
    assert "cannot read 1 other, such as The data, line 2: the symbol 'B'" in result.conclusion
    assert "would be found in lower case" in result.conclusion
    with pytest.raises(InputError, match="can read none"):
        seqaudit.predict(checkpoint[0], data=["x"], alphabet="abc")


def test_one_answer_to_everything_is_pointed_out():
    texts = [f"text {n}" for n in range(30)]
    assert "the one answer 'no'" in seqaudit.predict(lambda text: "no", data=texts).conclusion


def test_lines_of_numbers_are_traces_and_not_labelled_texts(tmp_path):
    data = table(tmp_path / "traces.txt", [["5 22 5"], ["5 5 11"]])
    result = seqaudit.predict(lambda text: text[0], data=data).to_dict()
    assert [row["word"] for row in result["predictions"]] == ["5 22 5", "5 5 11"]


def test_a_tagger_answers_for_each_symbol():
    def tags(word):
        return ["last" if at == len(word) - 1 else "inner" for at in range(len(word))]

    data = {"word": ["a b", "b", "a a b"], "tags": ["inner last", "inner", "inner last"]}
    result = seqaudit.predict(tags, data=data, alphabet="ab", tagger=True).to_dict()
    assert result["predictions"][2]["label"] == ["inner", "inner", "last"]
    assert np.shape(result["predictions"][2]["probabilities"]) == (3, 2)
    assert (result["accuracy"]["count"], result["accuracy"]["of"]) == (2, 3)
    assert "1 rows have other numbers of tags" in result["notes"][0]


def test_surprises_are_the_events_that_a_next_event_model_does_not_expect():
    def following(word):  # a is followed by b, b by c and c by a; next best is the same again
        last = "abc".index(word[-1])
        return np.roll([0.3, 0.6, 0.1], last).tolist()

    data = {"word": ["abca", "abbc", "abac"], "label": ["normal", "odd", "odd"]}
    options = {"alphabet": "abc", "classes": "a,b,c", "next_event": True}

    def surprises(**more):
        result = seqaudit.predict(following, data=data, **options, **more).to_dict()
        return [row["surprises"] for row in result["predictions"]], result["next_events"]

    found, events = surprises()
    assert found == [[], [3], [3, 4]] and (
        events["expected"]["count"],
        events["expected"]["of"],
    ) == (6, 9)
    assert [(each["label"], each["count"]) for each in events["traces"]] == [
        ("normal", 0),
        ("odd", 2),
    ]
    assert surprises(top=2)[0] == [[], [], [3, 4]]
    assert surprises(after=3)[0] == [[], [], [4]]


def test_an_interruption_keeps_the_rows_so_far(tmp_path):
    def stop(text):
        if text.endswith("rows"):
            raise KeyboardInterrupt

    with progress_to(stop):
        result = seqaudit.predict(lambda text: text[0], data=["ab", "ba"] * 500)
    saved = json.loads((result.save(tmp_path) / "result.json").read_text())
    assert result.exit_status == 130 and 0 < len(saved["predictions"]) == saved["rows"] < 1000


def test_its_own_table_is_never_overwritten_as_data(cli, tmp_path, checkpoint):
    from seqaudit.cli.main import main

    data = table(tmp_path / "predictions.tsv", [["word"], ["ab"]])
    line = ["predict", checkpoint[0], "--alphabet", "abc", "--data", data, "--out", tmp_path]
    assert (main(list(map(str, line))), data.read_text()) == (2, "word\nab\n")


ROWS = [(f'n°{n} says "a,\nb"' if n % 7 == 0 else f"text {n}", "xy"[n % 2]) for n in range(1500)]


def as_csv(path, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **dialect).writerows(
            [["A title"], [], ["label", "text"], *(r[::-1] for r in ROWS)]
        )


def as_json_lines(path):
    lines = (json.dumps({"text": text, "label": label}) + "\n" for text, label in ROWS)
    path.write_bytes(gzip.compress("".join(lines).encode()))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", as_csv),
        ("a.csv", lambda path: as_csv(path, "utf-16", delimiter=";")),
        ("a.csv", lambda path: as_csv(path, "cp1252", lineterminator="\r")),
        ("a.tsv", lambda path: as_csv(path, "utf-8-sig", delimiter="\t")),
        ("a.jsonl.gz", as_json_lines),
    ],
)
@pytest.mark.parametrize("piece", [1000, 15_002])
def test_a_file_read_in_pieces_gives_its_rows(tmp_path, monkeypatch, name, write, piece):
    write(tmp_path / name)
    whole = next(stream_sheets(tmp_path / name, Wanted()))[0]
    monkeypatch.setattr(files, "_PIECE_BYTES", piece)
    sheets = [sheet for sheet, _ in stream_sheets(tmp_path / name, Wanted())]
    rows = [
        row
        for sheet in sheets
        for row in zip(sheet.cells["text"], sheet.cells["label"], strict=True)
    ]
    assert len(sheets) > 1 and rows == ROWS
    assert [line for sheet in sheets for line in sheet.lines] == list(whole.lines)


def test_a_fault_in_a_late_piece_names_its_own_line(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PIECE_BYTES", 4000)
    data = table(tmp_path / "a.tsv", [["text", "label"], *[["ab", 1]] * 3000, ["a", 1, "more"]])
    with pytest.raises(InputError, match="line 3002 has 3 cells"):
        list(stream_sheets(data, Wanted()))
