"""One claim of a folder, with the parts that the caller replaces, put to the checker."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.proof_claims import Asked, open_statement, property_statement
from seqaudit.commands.common.proof_symbols import reading_unknown
from seqaudit.commands.verify.options import Options
from seqaudit.commands.verify.result import Checked, Limit
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.data.properties import Property
from seqaudit.instruments.proof.certificate import Proof, in_full
from seqaudit.instruments.proof.certificate_files import Certificate
from seqaudit.instruments.proof.checker.induction import Invalid
from seqaudit.instruments.proof.outcome import CodeComparison
from seqaudit.instruments.proof.own_code import compare_with_code
from seqaudit.instruments.proof.statement import Statement, checked_network
from seqaudit.instruments.proof.understood import provable
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_NAMED_BY = {
    "length": "--max-length (or, where a card cuts words, your own --card)",
    "domain": "--within",
    "threshold": "--threshold",
    "symbols": "a --within that leaves them out",
}


class Finding(NamedTuple):
    checked: Checked
    statement: Statement | None = None
    code: CodeComparison | None = None


@dataclass(frozen=True)
class Verifier:
    """Attributes:
    has_own_card: Whether the model is the caller's, and was not read by the folder's card.
    """

    model: RecurrentClassifier
    options: Options
    has_own_card: bool
    budget: Budget

    def check(self, certificate: Certificate, entry: Property | None = None) -> Finding:
        """`entry` is the caller's own property, in place of the certificate's claim."""
        model = self._reading_as(certificate)
        name = entry.name if entry else certificate.name
        statement = self._statement(model, certificate, entry)
        if statement is None:
            reason = "The specification is not a finite automaton, so no proof is about it."
            return Finding(Checked(name=name, outcome="invalid", reason=reason))
        limits, code = self._limits(statement, entry), None
        try:
            if statement.clash():
                raise Invalid("Words with different answers are fed to the network alike.")
            proof = Proof.checked(checked_network(model), statement, certificate.boxes, self.budget)
            if compared := compare_with_code(
                model, statement, Words.of([]), np.random.default_rng(0)
            ):
                code = compared.facts
            if code and code.differs_at is not None:
                raise Invalid("The proof holds for the weights only.")
            if self.options.strict:
                _require_named(limits)
        except Invalid as error:
            checked = Checked(name=name, outcome="invalid", reason=str(error), limits=limits)
        else:
            checked = Checked(name=name, outcome="proved", proof=proof.described(), limits=limits)
        return Finding(checked, statement, code)

    def _reading_as(self, certificate: Certificate) -> RecurrentClassifier:
        """With a symbol for the unknown ones if the boxes have a step for it, and else without."""
        model, spec = self.model, certificate.spec
        if model.vocabulary.admits_unknown:
            plain = replace(model.card.vocabulary, admits_unknown=False, stand_in=None)
            model = model.with_card(replace(model.card, vocabulary=plain))
        if certificate.unknown_column is None or not isinstance(spec, str):
            assert isinstance(spec, Automaton)
            if model.unknown_token and len(spec.alphabet) == len(model.alphabet) + 1:
                return provable(model.covering([spec.alphabet.symbols])[0])
        return reading_unknown(model) if certificate.unknown_column else model

    def _statement(
        self, model: RecurrentClassifier, certificate: Certificate, entry: Property | None
    ) -> Statement | None:
        options, threshold = self.options, self.options.threshold
        has_own_threshold = options.model is not None and model.threshold != 0.5
        if threshold is None and model.is_acceptor and not has_own_threshold:
            threshold = certificate.threshold
        longest = certificate.max_length if options.max_length is None else options.max_length
        within = certificate.within if options.within is None else options.within
        if entry is not None:
            path = Path(options.properties or "")
            return property_statement(
                model, entry, path, threshold, self.budget, within=within, max_length=longest
            )
        asked = Asked(
            certificate.spec, within, longest, threshold, certificate.name, certificate.label
        )
        if options.spec is not None:
            asked = replace(asked, spec=options.spec, name=None, label=None)
        return open_statement(model, asked, self.budget, options.of_model())

    def _limits(self, statement: Statement, entry: Property | None) -> list[Limit]:
        options, limits = self.options, []
        if (longest := statement.max_length) is not None:
            limit = Limit(kind="length", value=f"up to {longest} symbols", origin="folder")
            if entry and entry.max_length == longest:
                limit = limit.model_copy(update={"origin": "properties"})
            limits.append(_named_if(limit, options.max_length == longest))
        if (room := self._borrowed_room()) is not None and (longest is None or longest > room):
            value = f"the card cuts every word to {room} symbols"
            limits.append(Limit(kind="length", value=value, origin="folder"))
        if statement.within is not None:
            domain = statement.wording.within or in_full(statement.within)
            limit = Limit(kind="domain", value=domain, origin="folder")
            limits.append(_named_if(limit, options.within is not None))
        if {statement.threshold, self.model.threshold} != {0.5} and self.model.is_acceptor:
            limit = Limit(kind="threshold", value=str(statement.threshold), origin="folder")
            if self.has_own_card and statement.threshold == self.model.threshold:
                limit = limit.model_copy(update={"origin": "model"})
            limits.append(_named_if(limit, options.threshold is not None))
        if left_out := statement.wording.left_out:
            limits.append(Limit(kind="symbols", value=f"no {left_out}", origin="spec"))
        return limits

    def _borrowed_room(self) -> int | None:
        """The length to which the caller's weights are taken to cut words, on the folder's word."""
        if self.options.model is None or self.has_own_card:
            return None
        conventions = self.model.card.conventions
        is_built_in = conventions.truncate_to is None and conventions.basis("pad_to") == "read"
        is_named = bool(self.options.of_model().keys() & {"pad_to", "truncate_to"})
        return None if is_built_in or is_named else self.model.weights.framing.room


def _named_if(limit: Limit, is_option: bool) -> Limit:
    return limit.model_copy(update={"origin": "option"}) if is_option else limit


def _require_named(limits: list[Limit]) -> None:
    if unnamed := [limit for limit in limits if not limit.is_named]:
        kinds = dict.fromkeys(limit.kind for limit in unnamed)
        flags = " and ".join(_NAMED_BY[kind] for kind in kinds)
        raise Invalid(
            f"The proof has a limit of {' and '.join(kinds)} that this call does not name, which "
            f"--strict refuses. If you accept what is shown below, give {flags}."
        )
