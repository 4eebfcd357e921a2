"""Ground truth for tests: automata, networks that run them exactly, and planted faults."""

import itertools
from pathlib import Path

import numpy as np
from hypothesis import settings, strategies as st

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.formats.att import SPELT_OUT
from seqaudit.automata.formats.dot import to_dot
from seqaudit.automata.formats.json_table import from_dict, to_json
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.files import write_atomically
from seqaudit.models.folder import model_files
from seqaudit.models.recurrent.compile.machines import compile_machine
from seqaudit.models.sources import WEIGHTS_FILE

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@st.composite
def automata(draw, symbols="ab", most_states=7):
    size = draw(st.integers(1, most_states))
    cells = st.lists(st.integers(0, size - 1), min_size=len(symbols), max_size=len(symbols))
    table = draw(st.lists(cells, min_size=size, max_size=size))
    outputs = draw(st.lists(st.integers(0, 1), min_size=size, max_size=size))
    start = draw(st.integers(0, size - 1))
    return Automaton(Alphabet.of(symbols), np.array(table), np.array(outputs), start)


def regex(pattern, symbols="01"):
    return automaton_from_regex(pattern, Alphabet.of(symbols))


def network(pattern, symbols="01", cell="lstm"):
    """A network that accepts exactly the words of a regex."""
    return compile_machine(regex(pattern, symbols), cell)


def write_model_folder(folder, tensors, card):
    """Returns the path of the weights."""
    for name, content in model_files(tensors, card).items():
        write_atomically(Path(folder) / name, content)
    return Path(folder) / WEIGHTS_FILE


def saved(model, folder):
    write_model_folder(folder, model.tensors, model.card)
    return folder


def words_up_to(length, symbols="01"):
    return ["".join(w) for n in range(length + 1) for w in itertools.product(symbols, repeat=n)]


def is_language(result, target):
    return shortest_difference(from_dict(result["automaton"]), target) is None


def spelt(cases):
    return ["".join(case["word"]) for case in cases]


def to_att(automaton):
    automaton = automaton.trimmed()
    spelling = str.maketrans(SPELT_OUT)
    symbols = [symbol.translate(spelling) for symbol in automaton.alphabet.symbols]
    lines = [
        f"{state}\t{target}\t{symbol}\t{symbol}"
        for state, row in enumerate(automaton.transitions.tolist())
        for symbol, target in zip(symbols, row, strict=True)
    ]
    lines += [str(state) for state in automaton.outputs.nonzero()[0]]
    return "\n".join(lines) + "\n"


def write_automaton(automaton, file):
    writers = {".json": to_json, ".dot": to_dot, ".att": to_att}
    file.write_text(writers[file.suffix](automaton))
