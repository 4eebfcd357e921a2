"""What other tools write and people type, for each reader: the right value, or the cause."""

from random import Random

import pytest

from seqaudit import InputError
from seqaudit.automata.formats import read_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.data.corpus import read_corpus
from seqaudit.data.examples import open_examples
from seqaudit.data.outputs import open_outputs
from seqaudit.data.pairs import read_pairs
from seqaudit.data.vocabulary_files import read_vocabulary
from seqaudit.data.word_vectors import read_word_vectors
from seqaudit.instruments.syntax.treebank.templates import parse_templates

AB = Alphabet.of("abé")
START = "i [shape=point]; i -> p;"
FINAL = "q [shape=doublecircle];"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def logits(path):
    return open_outputs(path, AB).values.tolist()


def templates(path):
    found = parse_templates(path.read_text(), path)
    return [row["good"] for template in found for row in template.rows(None, Random(0))]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        (f'digraph {{ "" [shape=none]; "" -> p; {FINAL} p -> q [label=a] }}', "a"),
        (f"strict digraph {{ {START} {FINAL} p -> q [label=a]; p -> q [label=b] }}", "ab"),
        (f'digraph {{ charset=latin1; {START} {FINAL} p -> q [label="é"] }}', "é"),
        (f"digraph {{ {START} {FINAL} p -> q [label=<<i>a</i><br/>b>] }}", "ab"),
        (f'digraph {{ {START} {FINAL} p -> q [label="a\\lb\\l"] }}', "ab"),
        (f'digraph {{ {START} {FINAL} p -> q [label="a-c, 0"] }}', "0abc"),
        (f"digraph {{ {START} {FINAL} q -> p [xlabel=a, dir=back]; q -> p [style=invis] }}", "a"),
        (f'digraph {{ i [shape=none, label=""]; i -> p [label=go]; {FINAL} p->q [label=a] }}', "a"),
        ("0 1 1 0.5\n0 1 2 2 Infinity\n01\n0 inf\n", "1"),
    ],
)
def test_automata_that_accept_one_symbol(saved, text, symbols):
    automaton = read_automaton(saved(text))
    assert automaton.alphabet.symbols == tuple(symbols)
    assert all(automaton([s]) is True and not automaton([s, s]) for s in symbols)
    assert not automaton([])


@pytest.mark.parametrize(
    "edges",
    [
        'p -> p [label="a/1, b/1, c/0"]',
        'p -> p [label="a/1\\nb/1\\nc/0"]',
        'p -> p [label="a, b / 1"]; p -> p [label="c/0"]',
        "p -> p [label=<a | b<br />1>]; p -> p [label=<c<br />0>]",
    ],
)
def test_several_moves_on_a_mealy_edge(saved, edges):
    machine = read_automaton(saved(f"digraph {{ {START} {edges} }}"))
    assert [machine([symbol]) for symbol in "abc"] == ["1", "1", "0"]


@pytest.mark.parametrize(
    "text",
    [
        "1\ta\t_\tX\t_\t_\t0\tROOT\t_\tCorrectSpaceAfter=No\n2\tb\t_\tX\t_\t_\t1\tdep\t_\t_\n",
        "0.1\tc" + "\t_" * 8 + "\n1\ta\t_\tX" + "\t_" * 6 + "\n2\tb\t_\tX" + "\t_" * 6,
        "# global.columns = ID UPOS FORM PARSEME:MWE\n1\tX\ta\t*\n2\tX\tb\t*\n",
    ],
)
def test_a_treebank_is_told_by_its_content(saved, text):
    (entry,) = read_corpus(saved(text)).entries
    assert (entry.sentence.text, [word.upos for word in entry.tree.words]) == ("a b", ["X", "X"])


def test_outputs_on_every_state_outrank_a_double_circle(saved):
    states = f'{FINAL} p [label="p|tea"]; q [label="q|coffee"]; title [shape=note];'
    machine = read_automaton(saved(f"digraph {{ {START} {states} p -> q [label=a] }}"))
    assert (machine([]), machine(["a"])) == ("tea", "coffee")


def test_accents_in_plain_text_are_composed(saved):
    assert read_corpus(saved("cafe\u0301 1\n")).sentences[0].words == ("café", "1")


@pytest.mark.parametrize(
    ("name", "text"),
    [("e.csv", "text,class\nae\u0301,1\n"), ("e.jsonl", '{"word": ["a", "é"], "label": 1}')],
)
def test_examples_under_the_names_that_train_reads(saved, name, text):
    examples = open_examples(saved(text, name), AB)
    assert (examples.words, examples.labels) == ((("a", "é"),), ("1",))


@pytest.mark.parametrize(
    "text",
    [
        'word,logits\nab,"[[0.5], [2]]"',
        'word,logits\nab,"[np.float32(0.5), np.float32(2.0)]"',
        "text,class,l0,l1\nab,1,\"tensor(0.5, device='cuda:0')\",tensor(2.)",
    ],
)
def test_logits_as_python_prints_them(saved, text):
    assert logits(saved(text, "l.csv")) == [[0.5, 2]]


def test_the_header_of_a_vocabulary_is_no_token(saved):
    assert read_vocabulary(saved('token\na\n","\n', "v.csv")).tokens == ("a", ",")


@pytest.mark.parametrize(
    "text",
    [
        "Incorrect form,Correct form\nit are,it is\n",
        "seen,good,bad\nTrue,it is,it are\nFalse,it is,it are\n",
    ],
)
def test_the_header_says_which_sentence_is_good(saved, text):
    assert {(p.good, p.bad) for p in read_pairs(saved(text)).pairs} == {("it is", "it are")}


def test_a_comment_may_end_a_line_of_a_suite(saved):
    assert templates(saved("n = a, b # nouns\ns: {n} [x|y] # note")) == ["a x", "b x"]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_automaton, f'digraph {{ {START} {FINAL} p -> q [label="&epsilon;"] }}', "epsilon"),
        (read_automaton, f"digraph {{ p [shape=none]; {FINAL} p->q; q->q }}", "no label"),
        (read_automaton, f"digraph {{ p [shape=none]; {FINAL} p->q [label=a] }}", "0 start"),
        (read_automaton, "0\t1\t \tb\n1\n", "transducer"),
        (read_automaton, "0 1 @_IDENTITY_SYMBOL_@\n1\n", "wildcard"),
        (read_corpus, "1  a  a  X  _  _  0  root  _  _\n", "with tabs between"),
        (logits, "word,l0,l1\nab,,1\nb,2,\n", "line 2"),
        (read_vocabulary, "token,count\na,70\nb,12\n", "a number beside"),
        (read_vocabulary, "<unk>\t0\na\t-1.5\nb\t-2\n", "a number beside"),
        (read_vocabulary, "['a', 'b']\n", "json.dump"),
        (read_vocabulary, "a, b, c\n", "on one line"),
        (read_word_vectors, "dog 1 2\rcat 3 4\r", "CR alone"),
        (read_pairs, "it is\t1\nit are\t0\n", "labels or numbers"),
        (read_pairs, "*it are\tit is\n", "stars"),
        (templates, "n = a; b\ns: {n} [x|y]", "commas"),
        (templates, 'n = "a", "b"\ns: {n} [x|y]', "no quotes"),
    ],
)
def test_what_would_be_misread_is_refused(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))
