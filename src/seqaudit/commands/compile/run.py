"""`compile`: a network that runs a given machine exactly."""

import time
from collections.abc import Sequence
from pathlib import Path

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.formats.counter_json import counter_to_dict
from seqaudit.automata.formats.json_table import to_dict
from seqaudit.automata.machine import Machine
from seqaudit.commands.base.writer import check_folder
from seqaudit.commands.common.dict_result import Result, provenance
from seqaudit.commands.common.spec import name_of, open_spec
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.vocabulary_files import VocabularySource, open_vocabulary
from seqaudit.models.folder import write_model_folder
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.machines import compile_machine
from seqaudit.training.network import cell_named


class Compiled(Result):
    """A result that holds a model. Saving it writes a model folder."""

    model: RecurrentClassifier

    def save(self, directory: PathLike) -> Path:
        write_model_folder(check_folder(directory, "compile"), self.model.tensors, self.model.card)
        return super().save(directory)


def compile(
    spec: object,
    *,
    cell: str = "lstm",
    alphabet: str | Sequence[str] | None = None,
    vocab: VocabularySource | None = None,
) -> Compiled:
    """Write down, with no training, the weights of a network that runs a machine exactly.

    Args:
        spec: An automaton or a counter machine: a file, a built-in name, `regex:PATTERN` or a dict.
        cell: `lstm`, `gru`, `gru-paper`, `rnn` (or `srnn`) or `relu` (or `irnn`). Only `lstm` and
            `relu` can hold counters.
        alphabet: The symbols, if not the machine's own. A regex needs them.
        vocab: The same, as a vocabulary file or a list of tokens.
    """
    began, vocabulary = time.perf_counter(), open_vocabulary(alphabet, vocab, None)
    machine = open_spec(spec, vocabulary.alphabet if vocabulary else None)
    if not isinstance(machine, Machine):
        raise InputError("Only a machine can be compiled. For a model's rule, run `extract` first.")
    model = compile_machine(machine, cell_named(cell))
    assert isinstance(machine, Automaton | CounterMachine)
    table = (
        to_dict(machine.minimized()) if isinstance(machine, Automaton) else counter_to_dict(machine)
    )
    options, seconds = {"spec": name_of(spec), "cell": cell}, time.perf_counter() - began
    fields = {
        "automaton": table,
        **provenance(model, seconds, options, {"spec": spec, "vocab": vocab}),
    }
    result = Compiled("compile", fields)
    result.model = model
    return result
