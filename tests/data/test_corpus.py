import gzip

import numpy as np
import pytest

from seqaudit import InputError
from seqaudit.data.conllu import parse_conllu
from seqaudit.data.corpus import read_corpus
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.data.word_vectors import read_word_vectors

TREE = """\
# sent_id = 1
# text = Don't eat du 1  000 pain.
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\t_\tMood=Imp\t3\taux\t_\t_
2\tn't\tnot\tPART\t_\t_\t3\tadvmod\t_\t_
3\teat\teat\tVERB\t_\t_\t0\troot\t_\t_
3.1\tit\t_\t_\t_\t_\t_\t_\t3:obj\t_
4-5\tdu\t_\t_\t_\t_\t_\t_\t_\t_
4\tde\tde\tADP\t_\t_\t7\tcase\t_\t_
5\tle\tle\tDET\t_\t_\t7\tdet\t_\t_
6\t1  000\t_\tNUM\t_\t_\t7\tnummod\t_\t_
7\tpain\tpain\tNOUN\t_\tGender=Masc|Number=Sing\t3\tobj\t_\tSpaceAfter=No
8\t.\t.\tPUNCT\t_\t_\t3\tpunct\t_\t_
"""


def read(folder, name, content, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_corpus(folder / name, **options)


def test_a_tree_keeps_its_words_and_its_written_tokens():
    (tree,) = parse_conllu(TREE, "toy")
    text, spans = tree.written()
    assert text == tree.comments["text"]
    assert [text[a:b] for a, b in spans] == ["Do", "n't", "eat", "du", "du", "1  000", "pain", "."]
    assert [word.form for word in tree.words[3:5]] == ["de", "le"]
    assert tree.words[6].features == {"Gender": "Masc", "Number": "Sing"}
    assert tree.depths() == [1, 1, 0, 2, 2, 2, 1, 1]
    assert parse_conllu(TREE.replace("0\troot", "7\troot"), "cycle")[0].depths() is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TREE.replace("\tAUX\t", " AUX "), "line 4 is not CoNLL-U"),
        (TREE + TREE, "line 16: word 1 stands where word 9 should"),
        (TREE[: TREE.index("6\t1")], "refers to word 7, but the sentence has only 5"),
        (TREE.replace("0\troot", "x\troot"), "line 6 needs"),
        ("# nothing\n", "holds no sentences"),
    ],
)
def test_a_broken_treebank_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_conllu(text, "toy")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("xx-ud-dev.conllu.gz", gzip.compress(f"{TREE}\n{TREE}".encode())),
        ("dev.txt", f"{TREE}\n\n{TREE}".replace("\n", "\r\n").encode("utf-16")),
        ("dev.conllu", f"\ufeff{TREE} \n\ufeff{TREE}"),
    ],
)
def test_a_treebank_as_it_is_really_saved(tmp_path, name, content):
    entries = read(tmp_path, name, content).entries
    assert [(len(entry.tree.words), entry.split) for entry in entries] == [(8, DEV)] * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.txt", 'tr\tA\tmore\tsay "a\nte\tB\tb , c'),
        ("x.tsv", 'Split\tLabel\tSentence\ntr\tA\tsay "a\nte\tB\tb , c\n'),
        ("x.csv", 'My data\nlabel;text;split\nA;"say ""a";Train\n\nB;b , c;test\n'),
        ("x.jsonl", '{"text": "say \\"a", "label": "A", "split": "train"}\n'
                    '{"text": ["b", ",", "c"], "label": "B", "split": "test"}'),
    ],
)  # fmt: skip
def test_labelled_sentences_in_every_format(tmp_path, name, content):
    found = [(e.sentence.words, e.cells, e.split) for e in read(tmp_path, name, content).entries]
    assert found == [
        (("say", '"a'), {"label": "A"}, TRAIN),
        (("b", ",", "c"), {"label": "B"}, TEST),
    ]


def test_a_stray_line_in_a_senteval_file_is_named(tmp_path):
    with pytest.raises(InputError, match="line 3"):
        read(tmp_path, "x.txt", "tr\tA\ta b\ntr\tB\tb a\nte\tc d\n")


def test_paragraphs_are_cut_into_sentences_and_lines_are_not(tmp_path):
    line = "Dr. Lee met J. Doe at 3.5 pm. It rained! "
    assert len(read(tmp_path, "x.txt", line).entries) == 1
    corpus = read(tmp_path, "x.txt", line * 10)
    assert [len(each) for each in corpus.sentences] == [8, 2] * 10 and "paragraphs" in corpus.notes[
        0
    ]


VECTORS = {"the": [0.5, -1.0, 2e-3], "é": [1.0, 2.0, 3.0], "7": [0.0, 0.25, 8.0]}
AS_TEXT = "".join(f"{word} {' '.join(map(str, x))}\n" for word, x in VECTORS.items()).encode()
AS_BINARY = [f"{word} ".encode() + np.array(x, "<f4").tobytes() for word, x in VECTORS.items()]


@pytest.mark.parametrize(
    "content",
    [
        AS_TEXT,
        b"3 3\n" + AS_TEXT.replace(b"\n", b" \n"),
        b"\xef\xbb\xbf3 3\r\n" + AS_TEXT.replace(b"\n", b"\r\n"),
        AS_TEXT.replace(b" ", b"\t") + b"the name@host 9 9 9\n",
        b"3 3\n" + b"".join(AS_BINARY),
        gzip.compress(b"3 3\n" + b"\n".join(AS_BINARY) + b"\n"),
    ],
)
def test_word_vectors_in_every_format(tmp_path, content):
    (tmp_path / "v").write_bytes(content)
    found = read_word_vectors(tmp_path / "v")
    assert {word: x.tolist() for word, x in found.items()} == {
        w: pytest.approx(x) for w, x in VECTORS.items()
    }
    assert list(read_word_vectors(tmp_path / "v", "é".__eq__)) == ["é"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"4 3\n" + AS_TEXT, "announces 4 vectors, but holds 3"),
        (AS_TEXT + b"cut 1.0\n", "vector 4, of 'cut', is not 3 numbers"),
        (b"3 3\n" + b"".join(AS_BINARY)[:-1], "breaks off after 2"),
        (b"just some text\n", "not a word2vec or GloVe file"),
        (gzip.compress(AS_TEXT)[:-12], "cannot be read"),
    ],
)
def test_broken_word_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word_vectors(tmp_path / "v")
