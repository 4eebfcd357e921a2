"""One file gives every command the same texts and labels, however it was saved."""

import itertools
import json

import pandas as pd
import pytest
import torch

import seqaudit
from seqaudit import InputError
from seqaudit.data.columns import Wanted
from seqaudit.data.corpus import read_corpus
from seqaudit.data.examples import read_examples
from seqaudit.data.labelled import Columns, read_labelled
from seqaudit.data.streaming import stream_sheets
from seqaudit.data.task_data import read_task

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(read as|taken for|a total|apostrophe|labelled -1)"
)

ROWS = [("so, good", "1"), ("bad one", "0")]
RECORDS = [{"text": text, "label": int(label)} for text, label in ROWS]


def for_train(path):
    return [(row.text, row.label) for row in read_labelled(path, Columns(), needs_labels=True)]


def for_probe(path):
    return [(e.sentence.text, e.cells["label"]) for e in read_corpus(path).entries]


def for_cues(path):
    data = read_task(path)
    return [(data.text(row), data.classes[data.gold[row]]) for row in range(len(data))]


def for_extract(path):
    return [(example.text, example.label) for example in read_examples(path)]


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


every_reader = pytest.mark.parametrize("read", [for_train, for_probe, for_cues, for_extract])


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
        ("senteval.txt", "tr\t1\tso, good\t17\nte\t0\tbad one\t18\n"),
        ("sst.txt", "1 so, good\n0 bad one\n"),
        ("total.csv", 'text,label\n"so, good",1\nbad one,0\nTotal,\n'),
        ("total.csv", 'id,text,label\n7,"so, good",1\n8,bad one,0\nGrand total:,2,0.5\n'),
        ("units.csv", 'text,label\n,-\n"so, good",1\nbad one,0\n'),
        ("units.csv", 'id,text,label\nno.,(string),[0/1]\n7,"so, good",1\n8,bad one,0\n'),
        ("types.csv", 'text,label\nstring,int\n"so, good",1\nbad one,0\n'),
        ("title.csv", 'Review\ntext,label\n"so, good",1.00E+00\nbad one,0\n'),
        ("fenced.txt", '```csv\ntext,label\n"so, good",1\nbad one,0\n```\n'),
        ("glue.tsv", "text\tlabel1\tgold_label\nso, good\t0\t0\t1\t1\nbad one\t1\t0\n"),
        ("glue.tsv", "text\tlabel1\tlabel2\tgold_label\nso, good\t0\t1\nbad one\t1\t1\t0\n"),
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


@every_reader
@pytest.mark.parametrize(
    "rows",
    [
        [("(a)", "(b)"), ("(c)", "(b)"), ("d", "e")],
        [("text", "1"), ("tea", "0"), ("pie", "0")],
        [("x", "yes"), ("01", "no"), ("10", "no")],
        [("'-x", "1"), ("'=y", "0")],
    ],
)
def test_odd_rows_are_read_as_they_are(tmp_path, read, rows):
    content = "word,label\n" + "".join(f"{text},{label}\n" for text, label in rows)
    assert read(saved(tmp_path, "d.csv", content)) == rows


@pytest.mark.parametrize("labels", [("1", "0"), ("yes", "no")])
def test_an_empty_word_in_the_first_row_is_no_row_of_units(tmp_path, labels):
    path = saved(tmp_path, "d.csv", "word,label\n,{0}\n0,{1}\n1,{1}\n".format(*labels))
    assert for_extract(path)[0] == for_train(path)[0] == ("", labels[0])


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


@every_reader
@pytest.mark.parametrize("above", ["", "My data\n\n", "name{}kind\n"])
@pytest.mark.parametrize("separator", ["\t", ";", ",", "|", " "])
def test_words_with_labels_are_no_list_of_words(tmp_path, read, separator, above):
    rows = [(f"{number:05b}", str(number % 2)) for number in range(30)]
    text = above.format(separator) + "".join(separator.join(row) + "\n" for row in rows)
    if above and separator == " ":
        with pytest.raises(InputError, match="line 1 is not like the others"):
            read(saved(tmp_path, "d.txt", text))
    else:
        assert read(saved(tmp_path, "d.txt", text)) == rows


@every_reader
def test_a_row_that_holds_the_name_of_a_column_is_no_header(tmp_path, read):
    rows = [(f"it is {n}", ("question", "reply", "thanks", "comment")[n % 4]) for n in range(14)]
    rows[5] = ("text", "reply")
    assert read(saved(tmp_path, "d.tsv", "".join(f"{x}\t{y}\n" for x, y in rows))) == rows


@every_reader
@pytest.mark.parametrize("form", [list, pd.DataFrame, lambda x: pd.DataFrame(x).to_dict("list")])
def test_data_in_memory(read, form):
    assert read(form(RECORDS)) == ROWS


@pytest.mark.parametrize("read", [read_corpus, read_task])
def test_a_list_of_sentences_is_told_from_a_list_of_files(read, tmp_path):
    assert read(["A man is here.", "He is not."]).files == []
    assert read([f"name{n}.com" for n in range(12)]).files == []
    with pytest.raises(InputError, match="does not exist"):
        read([f"part{n}.csv.gz" for n in range(12)])
    with pytest.raises(InputError, match="does not exist"):
        read(["one.txt", "other.txt"])
    with pytest.raises(InputError, match="does not exist"):
        read([str(saved(tmp_path, "part", "a b"))] * 12 + ["mistyped"])


@pytest.mark.parametrize("line", ["1 0 1 1", "1 + 1 = 2", "2 15 7"])
def test_a_first_symbol_is_no_label(tmp_path, line):
    path = saved(tmp_path, "d.txt", f"{line}\n" * 5)
    assert read_corpus(path).sentences[0].text == read_examples(path)[0].text == line
    assert next(stream_sheets(path, Wanted(reads_numbers=True)))[0].cells == {"text": [line] * 5}


@every_reader
@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["0", "1"] * 20 + ["-1"], {"0", "1"}),
        (["0", "1", "2"] * 4 + ["-1"] * 2, {"0", "1", "2"}),
        (["-1", "0", "1", "2"] * 4, {"-1", "0", "1", "2"}),
        (["1"] * 40 + ["-1"], {"-1", "1"}),
    ],
)
def test_minus_one_is_no_label_only_where_it_is_rare(read, labels, classes):
    rows = read({"text": ["a b"] * len(labels), "label": labels})
    assert {label for _, label in rows} - {""} == classes


@pytest.mark.parametrize("read", [for_train, for_probe, for_cues])
def test_an_unknown_split_is_an_error(tmp_path, read):
    path = saved(tmp_path, "d.csv", "text,label,split\na b,1,train\nc d,0,holdout\n")
    with pytest.raises(InputError, match="line 3: the split 'holdout'"):
        read(path)
    for data in (f"holdout={path}", {"train": path, "holdout": path}):
        with pytest.raises(InputError, match=": the split 'holdout' is not train, dev or test"):
            read(data)


def test_lists_are_named_for_their_classes_and_their_splits(tmp_path):
    files = [saved(tmp_path, f"{x}_{y}.txt", "a b\n") for x in ("train", "test") for y in "pn"]
    rows = read_labelled(files, Columns(), needs_labels=True)
    assert [(row.label, row.split) for row in rows] == [("p", 0), ("n", 0), ("p", 2), ("n", 2)]
    files = [saved(tmp_path, f"{name}.txt", "a b\n") for name in ("train", "bus")]
    rows = read_labelled(files, Columns(), needs_labels=True)
    assert [(row.label, row.split) for row in rows] == [("train", None), ("bus", None)]


WORDS = ["good", "bad", "tea", "pie"]
SENTENCES = [" ".join(words) for n in (3, 4) for words in itertools.product(WORDS, repeat=n)][::2]
LABELLED = [(sentence, int("good" in sentence)) for sentence in SENTENCES]


def is_good(words):
    return "good" in words


def counts(words):
    return [float(words.count(word)) for word in WORDS]


def weights(layer, name, outputs):
    torch.manual_seed(0)
    parts = {
        "embedding": torch.nn.Embedding(4, 3),
        name: layer(),
        "out": torch.nn.Linear(5, outputs),
    }
    return torch.nn.ModuleDict(parts).state_dict()


def with_a_convolution(data):
    model = weights(lambda: torch.nn.Conv1d(3, 5, 2), "conv", 2)
    return seqaudit.filters(model, vocab=WORDS, data=data)


def with_a_language_model(command, data, **options):
    model = weights(lambda: torch.nn.GRU(3, 5), "rnn", 4)
    return command(model, vocab=WORDS, language_model=True, data=data, cache=False, **options)


def with_a_network_that_is_right(data):
    """`repair` then has nothing to tune, and only scores the examples."""
    model = seqaudit.compile("regex:.*good.*", vocab=WORDS).model
    return seqaudit.repair(model, "regex:.*good.*", examples=data)


def with_a_recurrent_classifier(command, data, **options):
    model = weights(lambda: torch.nn.GRU(3, 5), "rnn", 2)
    return command(model, vocab=WORDS, examples=data, **options)


_BOUNDED = {"spec": "regex:.*good.*", "max_length": 4}
COMMANDS = {
    "check": lambda x: with_a_recurrent_classifier(seqaudit.check, x, max_faults=3, **_BOUNDED),
    "counters": lambda x: with_a_recurrent_classifier(seqaudit.counters, x, depth=8),
    "prove": lambda x: with_a_recurrent_classifier(seqaudit.prove, x, **_BOUNDED),
    "repair": with_a_network_that_is_right,
    "context": lambda x: with_a_language_model(
        seqaudit.context, x, window=2, targets=4, ablations="truncate"
    ),
    "cues": lambda x: seqaudit.cues(x),
    "extract": lambda x: seqaudit.extract(is_good, symbols=WORDS, examples=x, max_length=4),
    "filters": with_a_convolution,
    "omit": lambda x: seqaudit.omit(counts, data=x),
    "predict": lambda x: seqaudit.predict(is_good, data=x),
    "probe": lambda x: seqaudit.probe(counts, data=x, task="label", cache=False),
    "stress": lambda x: seqaudit.stress(is_good, data=x, test="labelled"),
    "train": lambda x: seqaudit.train(data=x, hidden=2, epochs=1),
}
ABOUT_THE_FILE = (
    "run",
    "notes",
    "texts",
    "column",
    "seconds",
    "parts",
    "baselines",
    "figures",
    "files",
)


def findings(value):
    """Without the times, and what is said of the file and its columns."""
    if isinstance(value, dict):
        return {key: findings(x) for key, x in value.items() if key not in ABOUT_THE_FILE}
    return list(map(findings, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_finds_the_same_in_the_same_table(tmp_path, command):
    def lines(form):
        return "".join(form.format(*row) + "\r\n" for row in LABELLED)

    clean = "text,label\n" + lines("{},{}")
    exported = ("Reviews\r\n\r\nClass;Text\r\n-;\r\n" + lines("{1};{0}") + "99;Total").encode(
        "utf-16"
    )
    results = [
        findings(COMMANDS[command](saved(tmp_path, "d.txt", content)).to_dict())
        for content in (clean, exported, lines("{}\t{}"), lines("{1} {0}"))
    ]
    assert results[1:] == results[:1] * 3
    in_memory = findings(
        COMMANDS[command](pd.DataFrame(LABELLED, columns=["text", "label"])).to_dict()
    )
    assert in_memory == results[0]


def test_pairs_finds_the_same_in_the_same_table(tmp_path):
    rows = [(f"{text} good", f"{text} bad", n % 3) for n, text in enumerate(SENTENCES[:12])]

    def lines(form):
        return "".join(form.format(*row) + "\r\n" for row in rows)

    def found(data):
        return findings(with_a_language_model(seqaudit.pairs, data, worst=0).to_dict())

    clean = found(saved(tmp_path, "d.txt", "good,bad,distance\n" + lines("{},{},{}")))
    exported = "Pairs\r\n\r\nDistance;Bad;Good\r\nwords;;\r\n" + lines("{2};{1};{0}") + "12;Total;"
    in_memory = pd.DataFrame(rows, columns=["good", "bad", "distance"])
    assert found(saved(tmp_path, "d.txt", exported.encode("utf-16"))) == clean
    assert found(in_memory) == clean


@pytest.mark.parametrize("command", [seqaudit.predict, seqaudit.stress, seqaudit.train])
@pytest.mark.parametrize("label", ["text", 1])
def test_a_column_has_one_role(tmp_path, command, label):
    path = saved(tmp_path, "d.csv", "text,label\na b,1\nc d,0\n")
    model = {} if command is seqaudit.train else {"model": is_good}
    with pytest.raises(InputError, match="'text' is named twice"):
        command(**model, data=path, text_column="text", label_column=label)
