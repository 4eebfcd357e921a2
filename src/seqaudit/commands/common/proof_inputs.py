"""The network and the claim of `prove` or `repair`, opened and checked."""

import copy
import math
import warnings
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.proof_claims import Asked, open_statement
from seqaudit.commands.common.proof_options import ProofOptions
from seqaudit.commands.common.proof_symbols import reading_all_of
from seqaudit.commands.common.search_inputs import SearchInputs, open_search
from seqaudit.commands.common.search_results import LARGEST_KEPT_SPEC, SearchFigures
from seqaudit.commands.common.spec import name_of, open_reference
from seqaudit.commands.extract.rule import run_extraction
from seqaudit.core.errors import InputError
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.outcome import CodeComparison
from seqaudit.instruments.proof.own_code import Compared, compare_with_code
from seqaudit.instruments.proof.refuting import lockstep_of
from seqaudit.instruments.proof.statement import Statement
from seqaudit.instruments.proof.understood import provable
from seqaudit.models.capabilities.model import Model
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_LONGEST_BUDGET = 1e7  # stands for no limit, since the work is planned in shares of the budget
_EXTRACTION_SHARE, _EXTRACTION_SECONDS = 0.3, 10
_COMPARISON_SHARE = 0.15

_Options = TypeVar("_Options", bound=ProofOptions)


@dataclass(frozen=True)
class ProofInputs:
    """Attributes:
    given: Its model has a symbol for the unknown ones if the claim speaks of them.
    facts: The model as it was opened.
    statement: None unless the claim is about finite automata.
    code: How the code that runs the weights compares with them, if there is such code.
    """

    given: SearchInputs
    facts: ClassifierFacts
    spec: object
    extracted: Automaton | None
    network: RecurrentClassifier
    lockstep: Lockstep
    statement: Statement | None
    code: Compared | None

    def result_fields(self) -> dict[str, Any]:
        """Those that do not depend on the outcome."""
        return {
            "regular": self.statement is not None,
            "automaton": self.extracted,
            "code": self.code.facts if self.code else None,
            "model": with_code_caveat(self.facts, self.code.facts if self.code else None),
            "run": self.given.run({"spec": name_of(self.spec)}, {"spec": self.spec}),
        }


def open_claim(options: ProofOptions, opened: Model | None = None) -> ProofInputs:
    """`opened` is the model, if the caller has opened it already."""
    options = with_finite_budget(options)
    given = open_search(options, opened or open_for_proof(options))
    network, facts = provable(given.oracle.model), given.model_facts()
    extracted = extracted_rule(given) if options.spec is None else None
    spec = extracted or options.spec
    network = reading_all_of(network, spec, options.within)
    asked = Asked(spec, options.within, options.max_length, options.threshold)
    reference = open_reference(spec, given.oracle, options.of_model(), options.device)
    with given.oracle.budget.until(0, math.inf):
        statement = open_statement(network, asked, given.oracle.budget, options.of_model())
    lockstep, code = Lockstep(given.oracle, reference, given.domain), None
    if statement is not None:
        if network is not given.oracle.model or statement.as_read is not statement.product:
            given = searching(given, network, statement)
            lockstep = lockstep_of(given.oracle, statement)
        code = compared(given, network, statement)
    return ProofInputs(given, facts, options.spec, extracted, network, lockstep, statement, code)


def open_proof_inputs(options: ProofOptions, opened: Model | None = None) -> ProofInputs:
    """As `open_claim`, but it refuses a claim that no change of the weights could make true."""
    inputs = open_claim(options, opened)
    if inputs.statement and (clash := inputs.statement.clash()):
        alphabet = inputs.statement.spec.alphabet
        texts = [alphabet.separator.join(alphabet.decode(word)) for word in clash.values()]
        raise InputError(
            f"The network is fed {texts[0]!r:.200} and {texts[1]!r:.200} as the same tokens, but "
            "the SPEC answers them differently, so no weights can be right. Leave one out with "
            "--max-length or --within."
        )
    if inputs.code and inputs.code.facts.differs_at is not None:
        raise InputError(inputs.code.facts.caveat)
    return inputs


def with_finite_budget(options: _Options) -> _Options:
    return replace(options, budget=min(options.budget, _LONGEST_BUDGET))


def searching(
    given: SearchInputs, network: RecurrentClassifier, statement: Statement
) -> SearchInputs:
    """With the words of a statement as the domain, for a model that may have gained a symbol."""
    old = given.oracle
    oracle = Oracle(network, old.budget, old.threshold if network.is_acceptor else None, old.device)
    oracle.stepper.max_length = statement.max_length
    domain, words = lockstep_of(oracle, statement).domain, network.covering(given.typed)[1]
    inside = domain.contains(words)
    return replace(
        given,
        oracle=oracle,
        domain=domain,
        examples=words[inside],
        example_labels=tuple(compress(given.example_labels, inside)),
        examples_outside=given.examples_outside + int((~inside).sum()),
        texts=list(compress(given.texts, inside)),
        typed=list(compress(given.typed, inside)),
    )


def compared(
    given: SearchInputs, network: RecurrentClassifier, statement: Statement
) -> Compared | None:
    rng = np.random.default_rng(given.options.seed)
    seconds = _COMPARISON_SHARE * given.oracle.budget.left
    return compare_with_code(network, statement, given.examples, rng, max(seconds, 1.0))


def with_code_caveat(facts: ClassifierFacts, code: CodeComparison | None) -> ClassifierFacts:
    if code is None:
        return facts
    return facts.model_copy(update={"caveats": (*facts.caveats, code.caveat)})


def spec_figures(statement: Statement | None) -> SearchFigures | None:
    if statement is None or statement.spec.size > LARGEST_KEPT_SPEC:
        return None
    return SearchFigures(spec_automaton=statement.spec.minimized())


def open_for_proof(options: ProofOptions) -> Model:
    """Other commands refuse the options that a loaded model cannot take. These two never did."""
    try:
        return open_any(options.model, options.of_model())
    except InputError as error:
        if not isinstance(options.model, Model):
            raise
        note = f"The model was taken as it was loaded, whatever the options say: {error}"
    warnings.warn(note, stacklevel=7)
    model = copy.copy(options.model)
    model.description = model.description.doubting(note)
    return model


def extracted_rule(given: SearchInputs) -> Automaton:
    budget = given.oracle.budget
    whole = budget.seconds
    # Extraction plans in shares of the budget that it sees.
    budget.seconds = min(_EXTRACTION_SHARE * whole, _EXTRACTION_SECONDS)
    try:
        with budget.until(1):
            found = run_extraction(given.without_overlong(), "rule", 100, 1)
    finally:
        budget.seconds = whole
    if found.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return found.automaton
