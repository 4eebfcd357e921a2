"""Putting a suspect to a fresh, ordinary forward pass."""

import numpy as np

from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.instruments.extraction.faults.causes import Cause
from seqaudit.instruments.extraction.faults.records import Fault, Trace
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.search.positions import EveryPosition, telling
from seqaudit.models.capabilities.tagger import Tagger

_TRACE_POINTS = 200
_QUERIED_TRACE_POINTS = 24


def confirm(lockstep: Lockstep, word: Code, cause: Cause) -> Fault | None:
    """The fault, if the ordinary forward pass agrees that it is one."""
    oracle, reference = lockstep.oracle, lockstep.reference
    if not word and not lockstep.reads_empty_word:
        return None
    if isinstance(oracle.model, Tagger):
        return _confirm_at_a_position(lockstep, word, cause)
    points = _TRACE_POINTS if oracle.stepper.recurrent else _QUERIED_TRACE_POINTS
    lengths = _spread(0, len(word), points, cause.astray)
    whole = Words.of([word])
    labels, margins = oracle.confirm(word, lengths)
    if reference.machine is not None:
        expected = reference.classify_prefixes(whole)[lengths]
    else:
        expected = reference.classify(whole[np.zeros_like(lengths)].before(lengths))
        expected[-1:] = reference.confirm(whole)
    if labels[-1] == expected[-1]:
        return None
    trace = _trace(lockstep, lengths, labels, margins, expected)
    spelt = oracle.model.alphabet.decode(word)
    return Fault(
        spelt, trace.model[-1], trace.expected[-1], float(margins[-1]), cause.astray, trace
    )


def _confirm_at_a_position(lockstep: Lockstep, word: Code, cause: Cause) -> Fault | None:
    """Every answer comes from one pass over the whole word."""
    model, reference = lockstep.oracle.model, lockstep.reference
    labels, margins = lockstep.oracle.confirm_positions(word)
    expected = reference.confirm_positions(word)
    (at,) = telling(labels != expected, margins, np.array([len(word)])).tolist()
    if labels[at] == expected[at]:
        return None
    shown = _spread(1, len(word), _TRACE_POINTS, (at + 1,))
    return Fault(
        model.alphabet.decode(word),
        model.labels[labels[at]],
        reference.label(int(expected[at])),
        float(margins[at]),
        (at, at + 1) if isinstance(lockstep, EveryPosition) and not cause.pump else cause.astray,
        _trace(lockstep, shown, labels[shown - 1], margins[shown - 1], expected[shown - 1]),
        position=at,
    )


def _spread(first: int, last: int, points: int, among: tuple[int, ...]) -> Ints:
    """All lengths from the first to the last, or about this many of them."""
    if last <= points:
        return np.arange(first, last + 1)
    return np.unique([*np.linspace(first, last, points).astype(np.int64), *among])


def _trace(
    lockstep: Lockstep, lengths: Ints, labels: Ints, margins: Floats, expected: Ints
) -> Trace:
    return Trace(
        tuple(lengths.tolist()),
        tuple(lockstep.oracle.model.labels[label] for label in labels.tolist()),
        tuple(np.round(margins.astype(float), 4).tolist()),
        tuple(map(lockstep.reference.label, expected.tolist())),
    )
