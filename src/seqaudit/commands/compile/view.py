from typing import Any

from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.formats.counter_json import machine_from_dict
from seqaudit.commands.common.counter_machine_view import machine_blocks, size_phrase
from seqaudit.commands.common.dict_provenance import provenance_sections
from seqaudit.reporting.document import Document, Section
from seqaudit.reporting.drawing import automaton_block


def document(result: dict[str, Any]) -> Document:
    machine = machine_from_dict(result["automaton"])
    counts = isinstance(machine, CounterMachine)
    conclusion = (
        f"Compiled a machine of {size_phrase(machine)} into a network "
        f"({result['model']['summary']}) that gives the same answers"
        f"{', as far as float32 holds the counts' * counts}. The result's folder is the model."
    )
    blocks = (
        machine_blocks(machine)
        if isinstance(machine, CounterMachine)
        else [automaton_block(machine)]
    )
    sections = [Section("The machine", blocks, counts), provenance_sections(result)[-1]]
    return Document(
        f"seqaudit compile: {result['run']['options']['spec']}", conclusion, "good", sections
    )
