"""Data for a report's figures, made only when a report is."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.dict_result import Fields
from seqaudit.commands.common.search_inputs import Audit
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.records import Findings
from seqaudit.instruments.extraction.learning.word_source import WordSource
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.extraction.state_map import map_states


def state_map_figure(audit: Audit, automaton: Automaton, findings: Findings) -> Fields:
    oracle = audit.oracle
    if not oracle.stepper.has_vectors:
        return {}
    rng = np.random.default_rng(audit.options["seed"])
    # A `within` that is a model would look at the budget, which is spent by now.
    within = audit.domain.within
    domain = Domain(audit.domain.max_length, within if within and within.machine else None)
    source = WordSource(oracle.symbols, domain, audit.examples, rng)
    natural = audit.examples[:300] if len(audit.examples) else source.random(200)
    words = Words.stack([natural, source.members(automaton, 100)])
    first = findings.faults[0].word if findings.faults else ()
    path = oracle.model.alphabet.encode([first]).code(0)
    found = map_states(oracle.stepper, automaton, words, path, rng)
    if found is None:
        return {}
    return {
        "state_map": {
            "points": found.points.round(3).tolist(),
            "states": found.states.tolist(),
            "explained": found.explained.round(4).tolist(),
            "path": found.path.round(3).tolist(),
        }
    }
