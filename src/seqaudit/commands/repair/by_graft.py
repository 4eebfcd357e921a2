"""`repair --method graft`: from the claims as they were given to a grown and proved network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seqaudit.commands.common.proof_claims import property_statement
from seqaudit.commands.common.proof_inputs import ProofInputs, compared, searching
from seqaudit.commands.common.proof_symbols import reading_unknown
from seqaudit.commands.common.properties import OpenedProperties
from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.commands.repair.options import Options
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.graft.grafting import Graft, graft
from seqaudit.instruments.proof.graft.joining import Demand, contradiction
from seqaudit.instruments.proof.outcome import CodeComparison, least_assuring
from seqaudit.instruments.proof.statement import Statement
from seqaudit.instruments.proof.understood import provable
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.stack import DoesNotFit

_OTHER_WAY = "Leave out --method graft to tune the weights instead."


@dataclass(frozen=True, eq=False)
class PropertyGraft:
    """Attributes:
    model: The grown network, with the alphabet that the properties were opened with.
    left_out: By the name of a property, why it was not grafted.
    """

    done: Graft
    model: RecurrentClassifier
    left_out: Mapping[str, str]
    code: CodeComparison | None

    def marked(self, verdicts: Sequence[PropertyVerdict]) -> list[PropertyVerdict]:
        """A fault overrules a proof, so that a bug in the checker would show."""
        return [
            each
            if each.name in self.left_out or each.faults
            else each.model_copy(update={"outcome": "proved", "notes": ()})
            for each in verdicts
        ]

    def proofs_of(self, marked: Sequence[PropertyVerdict]) -> dict[str, Proof]:
        proofs = {proof.statement.wording.name: proof for proof in self.done.proofs}
        return {each.name: proofs[each.name] for each in marked if each.outcome == "proved"}


def graft_properties(options: Options, opened: OpenedProperties, words: Words) -> PropertyGraft:
    """The logits of `words` are compared before and after."""
    given = opened.given
    old = provable(given.oracle.model, purpose="graft", advice=_OTHER_WAY)
    network = reading_unknown(old)
    limits = {"within": options.within, "max_length": options.max_length}
    statements, left_out = [], {}
    for claim in opened.claims:
        if claim.kind != "words":
            left_out[claim.name] = f"it is a `{claim.kind}` property"
        elif statement := property_statement(
            network, claim.entry, opened.path, options.threshold, Budget(), **limits
        ):
            statements.append(statement)
        else:
            left_out[claim.name] = "its words are not those of a finite automaton"
    if not statements:
        raise InputError(
            f"{opened.path} has no `words` property with a regular language, and only those can be "
            f"grafted. {_OTHER_WAY}"
        )
    if demands := contradiction(statements):
        raise InputError(f"{opened.path}: {_explained(*demands, old)}")

    codes = (compared(searching(given, network, each), network, each) for each in statements)
    code = least_assuring([each.facts for each in codes if each])
    if code and code.differs_at is not None:
        raise InputError(code.caveat)
    typed = [old.alphabet.decode(word) for word in words]
    done = _grafted(given, network, statements, network.alphabet.encode(typed))
    return PropertyGraft(done, done.model.with_card(old.card), left_out, code)


def graft_spec(inputs: ProofInputs, words: Words) -> Graft:
    if inputs.statement is None:
        raise InputError(
            "A graft needs finite automata for --spec and --within, or a small --max-length. "
            + _OTHER_WAY
        )
    return _grafted(inputs.given, inputs.network, [inputs.statement], words)


def _grafted(
    given: SearchInputs, network: RecurrentClassifier, statements: list[Statement], words: Words
) -> Graft:
    try:
        return graft(network, statements, words, given.oracle.budget, given.rng)
    except DoesNotFit as reason:
        raise InputError(f"Nothing can be grafted, since {reason}. {_OTHER_WAY}") from None
    except OutOfTime:
        raise InputError("The time ran out before the graft was proved. Raise --budget.") from None


def _explained(one: Demand, other: Demand, model: RecurrentClassifier) -> str:
    first, second = (f"{model.alphabet.separator.join(x.word)!r:.200}" for x in (one, other))
    wants = [
        f"“{x.statement.wording.name}” wants {model.label_names[x.answer]}" for x in (one, other)
    ]
    said = f"{wants[0]} and {wants[1]} for {first}"
    if one.word != other.word:
        said = f"{wants[0]} for {first} and {wants[1]} for {second}, which the model reads alike"
    return f"{said}. No weights can give both, so narrow one of them."
