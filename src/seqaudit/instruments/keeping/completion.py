"""A claim about some words, completed to one about all by a rule for the others."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.statement import Statement


def completed(statement: Statement, rule: Automaton) -> Statement:
    """`rule` has the model's labels, and answers wherever the statement does not."""
    own = statement.product
    rest = MachineReference(rule, statement.labels).label_positions()[rule.outputs]
    table = own.transitions[:, None] * rule.size + rule.transitions
    answers = np.where(own.outputs[:, None] == ANY, rest, own.outputs[:, None])
    whole = Automaton(
        own.alphabet,
        table.reshape(-1, len(own.alphabet)),
        answers.ravel(),
        own.start * rule.size + rule.start,
        tuple(statement.labels),
    )
    return replace(statement, spec=whole.minimized(), within=None, max_length=None)


def lockstep_of(whole: Statement, oracle: Oracle) -> Lockstep:
    return Lockstep(oracle, MachineReference(whole.spec, whole.labels), Domain())
