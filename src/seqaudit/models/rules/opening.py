"""Which model each kind of rule is."""

from dataclasses import replace

from seqaudit.automata.formats.rules import StoredRule
from seqaudit.automata.machine import Machine
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.automata.reading import Reading
from seqaudit.automata.weighted import WeightedAutomaton, WeightedPredictor
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.language import PredictorAcceptor
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.request import Request
from seqaudit.models.rules.models import RuleClassifier
from seqaudit.models.rules.surrogates import SurrogateClassifier


def rule_model(
    found: StoredRule | Machine, card: ModelCard, request: Request, origin: Description
) -> Classifier:
    rule, reading = (
        (found, Reading()) if isinstance(found, Machine) else (found.rule, found.reading)
    )
    if isinstance(rule, WeightedAutomaton) and rule.predicts_next:
        return _language_model(WeightedPredictor(rule), reading, request, origin)
    if isinstance(rule, ProbabilisticAutomaton):
        return _language_model(rule, reading, request, origin)
    request.allow_only(("classes",), "a rule")
    if isinstance(rule, Machine):
        return RuleClassifier(rule, card, origin, reading)
    return SurrogateClassifier(rule, card, origin, reading)


def _language_model(
    rule: ProbabilisticAutomaton | WeightedPredictor,
    reading: Reading,
    request: Request,
    origin: Description,
) -> Classifier:
    request.allow_only(("language_model",), "a rule")
    if isinstance(rule, WeightedPredictor):
        kind, ends = "weighted", rule.ends
    else:
        kind, ends = "probabilistic", bool(rule.probabilities[:, -1].any())
    about = replace(origin, summary=f"a {kind} automaton of {rule.size:,} states")
    model = PredictorAcceptor(rule, about, ends)
    model.unknown_token = reading.unknown
    return model
