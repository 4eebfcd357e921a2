"""`compile`: a network that runs a given machine exactly."""

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.machine import Machine
from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ClassifierFacts, Run
from seqaudit.commands.common.spec import name_of, open_spec
from seqaudit.commands.compile.options import Options
from seqaudit.commands.compile.result import CompileResult
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary_files import open_vocabulary
from seqaudit.models.folder import model_files, rebuilder
from seqaudit.models.recurrent.compile.machines import compile_machine
from seqaudit.training.network import cell_named


@command(Options)
def compile(options: Options) -> CompileResult:
    clock, vocabulary = Budget(), open_vocabulary(options.alphabet, options.vocab, None)
    machine = open_spec(options.spec, vocabulary.alphabet if vocabulary else None)
    if not isinstance(machine, Machine):
        raise InputError("Only a machine can be compiled. For a model's rule, run `extract` first.")
    model = compile_machine(machine, cell_named(options.cell))
    assert isinstance(machine, Automaton | CounterMachine)
    recorded = {"spec": name_of(options.spec), "cell": options.cell}
    inputs = {"spec": options.spec, "vocab": options.vocab}
    result = CompileResult(
        automaton=machine.minimized() if isinstance(machine, Automaton) else machine,
        model=ClassifierFacts.of_classifier(model),
        run=Run.of(clock.elapsed, recorded, inputs, model.description),
    )
    result.holding(model, rebuilder(model))
    return result.attach(files=lambda: model_files(model.tensors, model.card))
