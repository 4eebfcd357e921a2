"""The map of a model's hidden states, which is made only when a report is."""

from collections.abc import Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.report import Fault
from seqaudit.instruments.extraction.learning.word_source import WordSource
from seqaudit.instruments.extraction.measurements import StateMap
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.extraction.state_map import map_states


def state_map_of(
    given: SearchInputs, automaton: Automaton, faults: Sequence[Fault]
) -> StateMap | None:
    """With the path of the first fault. None for a model that has no vectors to show."""
    oracle = given.oracle
    if not oracle.stepper.has_vectors:
        return None
    rng = np.random.default_rng(given.options.seed)
    # A `within` that is a model would look at the budget, which is spent by now.
    within = given.domain.within
    domain = Domain(given.domain.max_length, within if within and within.machine else None)
    source = WordSource(oracle.symbols, domain, given.examples, rng)
    natural = given.examples[:300] if len(given.examples) else source.random(200)
    words = Words.stack([natural, source.members(automaton, 100)])
    first = faults[0].word if faults else ()
    path = oracle.model.alphabet.encode([first]).code(0)
    return map_states(oracle.stepper, automaton, words, path, rng)
