import json
import tempfile
from pathlib import Path

import numpy as np
import pygraphviz
import pytest
from aalpy.utils import load_automaton_from_file
from hypothesis import given
from machines import automata, quick, regex, write_automaton

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.formats.dot import from_dot, to_dot
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError

AWKWARD = ['"', "\\", " ", "a,b", "x/y", "<é>", "{", "&amp;", "\\n", "\x1b", "\x85", "\xa0"]


@pytest.mark.parametrize("suffix", [".json", ".dot", ".att"])
@quick
@given(automaton=automata(AWKWARD, most_states=3))
def test_files_keep_the_language_and_awkward_symbols(suffix, automaton):
    with tempfile.TemporaryDirectory() as folder:
        write_automaton(automaton, Path(folder) / f"a{suffix}")
        read = read_automaton(Path(folder) / f"a{suffix}")
    assert sorted(read.alphabet.symbols) == sorted(AWKWARD)
    assert shortest_difference(automaton, read) is None


def test_moore_machines_keep_their_labels(tmp_path):
    machine = random_automaton(6, Alphabet.of("ab"), np.random.default_rng(0), classes=3)
    write_automaton(machine, tmp_path / "m.json")
    assert shortest_difference(machine, read_automaton(tmp_path / "m.json")) is None


def test_aalpy_reads_our_dot(tmp_path):
    write_automaton(regex("a(ba)*", "ab"), tmp_path / "a.dot")
    theirs = load_automaton_from_file(tmp_path / "a.dot", "dfa")
    assert theirs.execute_sequence(theirs.initial_state, "abab") == [True, False, True, False]


@pytest.mark.parametrize("number", [3, 4, 5, 7])
def test_published_tomita_files_are_the_built_in_languages(shared, number):
    read = read_automaton(shared / f"data/automata/dot/tomita_{number}.dot")
    assert shortest_difference(builtin_language(f"tomita{number}"), read) is None


def test_published_mealy_machines_answer_as_aalpy_reads_them(shared):
    rng = np.random.default_rng(0)
    for name in ("Angluin_Mealy", "coffee_mealy", "CC2650", "TCP_Linux_Client"):
        file = shared / f"data/automata/dot/{name}.dot"
        ours, theirs = read_automaton(file), load_automaton_from_file(file, "mealy")
        for _ in range(30):
            word = rng.choice(ours.alphabet.symbols, 7).tolist()
            assert (
                ours(word) == str(theirs.execute_sequence(theirs.initial_state, word)[-1]).strip()
            )


def test_mlregtest_files_are_read_arc_for_arc(shared):
    for file in (shared / "data/automata/mlregtest").glob("*.att"):
        lines = [line.split() for line in file.read_text().splitlines()]
        arcs = {(line[0], line[2]): line[1] for line in lines if len(line) > 2}
        automaton, rng = read_automaton(file), np.random.default_rng(0)
        for length in rng.integers(8, size=50):
            word, state = rng.choice(automaton.alphabet.symbols, length).tolist(), lines[0][0]
            for symbol in word:
                state = arcs.get((state, symbol))
            assert automaton(word) == ([state] in lines)


def read(folder, text):
    (folder / "a").write_text(text)
    return read_automaton(folder / "a")


def dfa(edges):
    return f"digraph {{ __start -> p; q [shape=doublecircle]; {edges} }}"


@pytest.mark.parametrize(
    ("label", "symbols"),
    [
        ("PUT[key,value]", ["PUT[key,value]"]),
        ("(0,1), {a, b},<x,y>", ["(0,1)", "{a, b}", "<x,y>"]),
        ("f(a,g(b,c)), h( d, e )", ["f(a,g(b,c))", "h( d, e )"]),
        ("(, ), [,], <=, =>", ["(", ")", "[", "]", "<=", "=>"]),
        ("(1, )1", ["(1", ")1"]),
        ("a&#44;b, x-z", ["a,b", "x", "y", "z"]),
        ("&amp;lt;, a&copy, &#92;&#92;", ["&lt;", "a&copy", "\\\\"]),
        (r"a\\nb\\\nc", ["a\\nb\\", "c"]),
        ("ε, λ, ω", ["ε", "λ", "ω"]),
    ],
)
def test_the_symbols_of_a_dot_label(tmp_path, label, symbols):
    automaton = read(tmp_path, dfa(f'p -> q [label="{label}"]'))
    assert sorted(automaton.alphabet.symbols) == sorted(symbols)


@pytest.mark.parametrize("layout", ["{} / {}", "s{}/{}", "{{ {} | {} }}"])
def test_moore_outputs_in_the_labels_of_states(tmp_path, layout):
    off, on = layout.format(0, "off"), layout.format(1, "on/&amp;lt;")
    edges = "__start0 -> p; p -> q [label=t]; q -> p [label=t]"
    machine = read(tmp_path, f'digraph {{ p [label="{off}"]; q [label="{on}"]; {edges} }}')
    assert [machine(word) for word in ("", "t", "tt")] == ["off", "on/&lt;", "off"]


def test_mealy_labels_are_unescaped_once(tmp_path):
    machine = read(tmp_path, 'digraph { __start -> p; p -> p [label="&lt;[a,b]/&amp;gt;"] }')
    assert machine(["<[a,b]"]) == "&gt;"


def test_a_drawing_spells_control_characters_out_and_still_reads_back():
    symbols, outputs = ("\x1b[2J", "\\n"), ("a\x07|", "\\l")
    table = np.array([[1, 0], [0, 1]])
    machine = Automaton(Alphabet(symbols), table, np.array([0, 1]), 0, outputs)
    picture = pygraphviz.AGraph(string=to_dot(machine)).draw(format="svg", prog="dot").decode()
    assert all(f">{shown}<" in picture for shown in (r"\x1b[2J", r"\n", r"a\x07|", r"\l"))
    assert shortest_difference(machine, from_dot(to_dot(machine))) is None


def test_att_fields_are_split_at_spaces_and_tabs_only(tmp_path):
    automaton = read(tmp_path, "0\t1\t\u3000\t\u3000\n1 1 1\xa0000\n1\n")
    assert automaton(["\u3000", "1\xa0000"]) and not automaton(["1\xa0000"])


def flexfringe_json(types=("1", "0"), last="1"):
    """Words with an odd number of a's are of the first type. None ends after a b."""
    counts = [{"0": 1, "1": 7}, {"0": 5, "1": 0}, {}]
    arcs = [("0", "a", last), ("1", "a", "0"), ("0", "b", "2")]
    nodes = [{"id": at, "data": {"final_counts": own}} for at, own in enumerate(counts)]
    edges = [dict(zip(("source", "name", "target"), arc, strict=True)) for arc in arcs]
    return json.dumps({"types": types, "alphabet": ["a", "b"], "nodes": nodes, "edges": edges})


FLEXFRINGE_DOT = """// produced with flexfringe //
digraph DFA {
    0 [label="root" shape=box];
    I -> 0;
    0 [ label="0 #20 fin: 1:1 , 0:7 , \n path: 1:9 , 0:3 , " , penwidth=3];
    0 -> 1 [label="a " , penwidth=3 ];
    0 -> 2 [label="b 1" , penwidth=3 ];
    1 [ label="1 #11 fin: 1:5 , \n path: 0:6 , " , penwidth=2];
    1 -> 0 [label="a " , penwidth=2 ];
    2 [ label="2 #1 fin: \n path: 0:1 , " , penwidth=1];
}"""


@pytest.mark.parametrize("text", [flexfringe_json(), FLEXFRINGE_DOT])
def test_flexfringes_states_accept_where_most_words_are_of_type_one(tmp_path, text):
    assert shortest_difference(regex("a(aa)*", "ab"), read(tmp_path, text)) is None


def test_flexfringes_other_types_make_a_moore_machine(tmp_path):
    machine = read(tmp_path, flexfringe_json(("odd", "even")))
    assert [machine(word) for word in ("", "a", "b")] == ["even", "odd", ""]


TABLE = {"alphabet": ["0", "1"], "start": 0, "accepting": [0], "transitions": [[1, 0], [1, 1]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({**TABLE, "transitions": [[1, 2], [1, 1]]}), "not a state"),
        (json.dumps({**TABLE, "transitions": [[1], [1, 1]]}), "1 entries for 2 symbols"),
        (json.dumps({**TABLE, "format": 2}), "Upgrade"),
        (json.dumps({"alphabet": "01"}), "lacks"),
        ("0 1 a\n0 2 a\n1\n", "two transitions"),
        ("0 1 a b\n1\n", "transducer"),
        ("digraph { a -> b [label=x]; b [shape=doublecircle] }", "start"),
        ("", "no transitions"),
        (dfa('p -> q [label="a,b"]; p -> p [label="a-c"]'), "two transitions on 'a'"),
        (dfa('p -> q [label="&lt;"]; p -> p [label="<"]'), "two transitions on '<'"),
        (dfa('p -> q [label="a/0.3"]; p -> p [label="a/0.7"]'), "two transitions on 'a'"),
        (dfa('p -> q [label="a (0.3)"]; p -> p [label="a (0.7)"]'), "two transitions on 'a'"),
        *(
            (dfa(f'p -> q [label="{x}"]; p -> p [label=a]'), "two transitions on 'a'.* as JSON")
            for x in ("b|a", "b a", "[ab]", "{a, b}", "a/1")
        ),
        (dfa('p -> q [label="ε"]; p -> p [label="β"]'), "epsilon"),
        (dfa('p -> q [label="$\\epsilon$"]'), "epsilon"),
        (dfa("__start -> q; p -> q [label=a]"), "2 start states"),
        ('digraph { __start -> p; p -> p [label="a/0, a/1"] }', "'p' has two transitions on 'a'"),
        ('digraph { __start -> p; p -> q [label="ε/0"] }', "epsilon"),
        (flexfringe_json(last="9"), "state 9 but leaves it out"),
        (flexfringe_json(types=()), "as FlexFringe writes it"),
        (flexfringe_json(types=("0", "0")), "does not tell accepted words"),
        (FLEXFRINGE_DOT.replace("1:5 ,", "0:0 , 1:5 ,"), "Give the JSON file"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
