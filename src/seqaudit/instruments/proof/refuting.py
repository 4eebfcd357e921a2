"""Faults that need no search, and faults as their words are typed."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Code, Word, Words
from seqaudit.instruments.extraction.faults.causes import unexamined
from seqaudit.instruments.extraction.faults.confirming import confirm
from seqaudit.instruments.extraction.faults.report import Family, Fault, SearchExtent, Trace
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.outcome import Verdict
from seqaudit.instruments.proof.statement import Statement

NO_SEARCH = SearchExtent(
    stop_reason="limit",
    exhaustive_length=-1,
    exhaustive_words=0,
    exhaustive_wrong=0,
    work=0,
    work_unit="steps",
)

_MOST_SUSPECTS = 20


def lockstep_of(oracle: Oracle, statement: Statement) -> Lockstep:
    """The statement as a search sees it: over the model's symbols, wherever it wants one class."""
    model, wanted = oracle.model, statement.as_read
    inside = (wanted.outputs >= 0) & (wanted.outputs < len(model.labels))
    classes = np.where(inside, wanted.outputs, wanted.outputs[inside.argmax()] * inside.any())
    spec = Automaton(model.alphabet, wanted.transitions, classes, 0, tuple(model.labels))
    within = Automaton(model.alphabet, wanted.transitions, inside.astype(np.int64)).minimized()
    domain = None if inside.all() else MachineReference(within, within.labels)
    reference = MachineReference(spec.minimized(), model.labels)
    return Lockstep(oracle, reference, Domain(statement.max_length, domain))


def evident_fault(lockstep: Lockstep, statement: Statement, suspects: Words) -> Verdict | None:
    """One of two words that are read alike, or else one of the suspects, if an answer is wrong."""
    if clash := statement.clash():
        typed = {answer: statement.spec.alphabet.decode(word) for answer, word in clash.items()}
        if fault := _wrong_one(lockstep.oracle, typed):
            return _refuted(fault, sorted(typed.values(), key=len))
    for word in suspects[:_MOST_SUSPECTS]:
        if fault := confirm(lockstep, word, unexamined(word)):
            return _refuted(fault, None)
    return None


def as_typed(verdict: Verdict, statement: Statement) -> Verdict:
    """With the SPEC's own unknown symbols in each fault, in place of the token that they become."""
    if statement.as_read is statement.product:
        return verdict
    faults = [_spelt(fault, statement) for fault in verdict.faults]
    if faults == list(verdict.faults):
        return verdict
    families = [Family(kind=family.kind, pump=None) for family in verdict.families]
    return verdict.model_copy(update={"faults": faults, "families": families})


def _spelt(fault: Fault, statement: Statement) -> Fault:
    read: Code = statement.as_read.alphabet.encode([fault.word]).code(0)
    words = statement.unframed.words_behind(read)
    typed = statement.spec.alphabet.decode(words[statement.labels.index(fault.expected)])
    if len(typed) == len(read):
        return fault.model_copy(update={"word": typed})
    return _untraced(fault, typed)


def _wrong_one(oracle: Oracle, words: Mapping[int, Word]) -> Fault | None:
    model = oracle.model
    for answer, typed in words.items():
        loops = np.zeros((1, len(model.alphabet)), np.int64)
        constant = Automaton(model.alphabet, loops, np.array([answer]), 0, tuple(model.labels))
        lockstep = Lockstep(oracle, MachineReference(constant, model.labels), Domain())
        read = model.covering([typed])[1].code(0)
        if fault := confirm(lockstep, read, unexamined(read)):
            return _untraced(fault, typed)
    return None


def _untraced(fault: Fault, word: Word) -> Fault:
    """For another spelling of its word, of which only the answer at the end is known."""
    old = fault.trace
    trace = Trace(
        lengths=(len(word),),
        model=old.model[-1:],
        margins=old.margins[-1:],
        expected=old.expected[-1:],
    )
    return fault.model_copy(update={"word": word, "trace": trace, "astray": (0, len(word))})


def _refuted(fault: Fault, read_alike: Sequence[Word] | None) -> Verdict:
    return Verdict(
        outcome="refuted",
        stop_reason="limit",
        proof=None,
        proved_length=None,
        attempt=None,
        read_alike=read_alike,
        faults=[fault],
        families=[Family(kind=fault.kind, pump=None)],
        search=NO_SEARCH,
    )
