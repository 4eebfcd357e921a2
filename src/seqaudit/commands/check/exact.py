"""`check` on two finite automata, which their product settles for all words with no search."""

from collections.abc import Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import disagreement, shortest_accepted
from seqaudit.commands.check.result import Comparison
from seqaudit.commands.common.rule_spec import symbols_known_to
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Code, Words
from seqaudit.instruments.extraction.faults.report import (
    Family,
    Fault,
    FaultReport,
    Kind,
    SearchExtent,
    Trace,
)
from seqaudit.instruments.extraction.reference import Domain, MachineReference, Reference
from seqaudit.models.capabilities.classifier import CERTAIN, Classifier
from seqaudit.models.rules.models import RuleClassifier

_BOTH_ACCEPT = np.array([[False, False], [False, True]])


def compare_exactly(
    model: Classifier, reference: Reference, domain: Domain, spec: object, most: int
) -> tuple[FaultReport, Comparison] | None:
    """None unless all are finite automata, and their product is of a size that can be built."""
    ours = model.machine if isinstance(model, RuleClassifier) else None
    theirs, within = reference.automaton, domain.within.automaton if domain.within else None
    if not isinstance(ours, Automaton) or theirs is None:
        return None
    if domain.within and not (within and within.is_acceptor):
        return None
    own = MachineReference(ours, model.labels)
    differ = np.not_equal.outer(own.label_positions(), reference.label_positions())
    product = disagreement(ours, theirs, differ)
    if product is not None and within is not None:
        product = disagreement(product, within, _BOTH_ACCEPT)
    if product is None:
        return None

    alphabet, known = model.alphabet, symbols_known_to(spec) or model.alphabet
    shared = Alphabet.of(symbol for symbol in alphabet.symbols if symbol in known.positions)
    codes = shortest_accepted(product.over(shared), most, domain.max_length)
    words = list(alphabet.encode([shared.decode(code) for code in codes]))
    # An acceptor rejects a word with a symbol that it lacks. A machine with classes has no answer.
    if not words and theirs.is_acceptor:
        words = shortest_accepted(product, most, domain.max_length)
    comparison = Comparison(
        equal=not words,
        equal_on_shared=not codes,
        only_in_model=[symbol for symbol in alphabet.symbols if symbol not in shared.positions],
        only_in_spec=[symbol for symbol in known.symbols if symbol not in shared.positions],
        spec_rejects_others=theirs.is_acceptor,
    )
    faults = [_fault(word, own, reference, alphabet) for word in words]
    return _report(faults, most), comparison


def _fault(word: Code, own: Reference, reference: Reference, alphabet: Alphabet) -> Fault:
    said, expected = (
        tuple(map(each.label, each.classify_prefixes(Words.of([word])).tolist()))
        for each in (own, reference)
    )
    kind: Kind = "wrong class"
    if isinstance(said[-1], bool):
        kind = "false accept" if said[-1] else "false reject"
    lengths = tuple(range(len(said)))
    return Fault(
        word=alphabet.decode(word),
        model=said[-1],
        expected=expected[-1],
        margin=CERTAIN,
        kind=kind,
        near_tie=False,
        astray=(max(0, len(word) - 1), len(word)),
        trace=Trace(lengths=lengths, model=said, margins=(CERTAIN,) * len(said), expected=expected),
    )


def _report(faults: Sequence[Fault], most: int) -> FaultReport:
    """With a family for each kind of fault."""
    kinds = list(dict.fromkeys(fault.kind for fault in faults))
    numbered = [fault.model_copy(update={"family": kinds.index(fault.kind)}) for fault in faults]
    return FaultReport(
        faults=sorted(numbered, key=lambda fault: fault.family),
        families=[Family(kind=kind, pump=None) for kind in kinds],
        search=SearchExtent(
            stop_reason="limit" if len(faults) == most else "exhausted",
            exhaustive_length=-1,
            exhaustive_words=0,
            exhaustive_wrong=0,
            work=0,
            work_unit="steps",
        ),
    )
