"""From a SPEC or a property to the statement that `prove`, `repair` and `verify` all work on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.machine import VERDICTS
from seqaudit.commands.common.proof_symbols import is_silent_on_unknown, reading_unknown, strangers
from seqaudit.commands.common.properties_sources import beside
from seqaudit.commands.common.spec import open_domain, open_reference, pattern_of
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError, listing
from seqaudit.data.properties import Property, mistake
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.proof.feed import Feed
from seqaudit.instruments.proof.statement import Statement, Wording, accepting_states, finite_form
from seqaudit.instruments.properties.answers import position_of
from seqaudit.models.recurrent.classifier import RecurrentClassifier

__all__ = ["Asked", "open_statement", "property_statement", "reading_unknown"]


@dataclass(frozen=True)
class Asked:
    """A claim as its user gave it.

    Attributes:
        name, label: Those of a property, all of whose words must get the label.
    """

    spec: object
    within: object | None = None
    max_length: int | None = None
    threshold: float | None = None
    name: str | None = None
    label: bool | int | str | None = None

    @classmethod
    def of_property(cls, entry: Property, path: Path, **limits: Any) -> "Asked":
        """`limits` are the fields that options give. The property's own length holds as well."""
        assert entry.words is not None
        asked = cls(beside(path.parent, entry.words), name=entry.name, label=entry.label, **limits)
        lengths = [each for each in (asked.max_length, entry.max_length) if each is not None]
        return replace(asked, max_length=min(lengths, default=None))


def open_statement(
    model: RecurrentClassifier, asked: Asked, budget: Budget, options: Mapping[str, Any]
) -> Statement | None:
    """None unless the claim is about finite automata. `options` are those of the model.

    It covers unknown symbols where a regex matches them, if the model has a symbol for them
    (`reading_unknown`) or drops them. Those that it leaves out are named in its wording.
    """
    oracle = Oracle(model, budget, asked.threshold)
    wanted = None if asked.label is None else _class_of(model, asked.label)
    others = strangers(model, asked.spec, asked.within, is_one_sided=wanted is not None)
    ordinary = model.vocabulary.ordinary_alphabet
    spec: Automaton | None
    if (pattern := pattern_of(asked.spec)) is not None:
        symbols = (*ordinary.symbols, *others.covered)
        spec = automaton_from_regex(pattern, Alphabet(symbols))
    elif wanted is not None:
        spec = _language(model, asked.spec, asked.max_length, budget)
    else:
        reference = open_reference(asked.spec, oracle, options, "cpu")
        spec = finite_form(reference, model, asked.max_length)
    if spec is None:
        return None
    if is_silent_on_unknown(model, asked.spec):
        spec = spec.over(ordinary)

    within = None
    domain = pattern_of(asked.within)
    if domain is not None:
        typed = ordinary if pattern is None else spec.alphabet
        within = automaton_from_regex(domain, typed).over(spec.alphabet)
    elif asked.within is not None:
        if (within := _language(model, asked.within, asked.max_length, budget)) is None:
            return None
        within = within.over(spec.alphabet)
    wording = Wording(
        name=asked.name,
        label=None if wanted is None else model.label_names[wanted],
        spec=None if pattern is None else f"regex:{pattern}",
        within=None if domain is None else f"regex:{domain}",
        left_out=others.left_out,
    )
    feed = Feed.of(model, spec.alphabet)
    statement = Statement(
        spec, model.labels, within, asked.max_length, oracle.threshold, feed, wanted, wording
    )
    if statement.is_empty:
        raise InputError("The claim holds no word that the model can read, so it says nothing.")
    return statement


def property_statement(
    model: RecurrentClassifier,
    entry: Property,
    path: Path,
    threshold: float | None,
    budget: Budget,
    **limits: Any,
) -> Statement | None:
    """For a `words` property of the file at `path`. `limits` are `within` and `max_length`."""
    try:
        _class_of(model, entry.label if entry.label is not None else "")
    except InputError as error:
        raise mistake(path, entry.name, "label", str(error)) from None
    threshold = threshold if model.is_acceptor else None
    try:
        asked = Asked.of_property(entry, Path(path), threshold=threshold, **limits)
        return open_statement(model, asked, budget, {})
    except InputError as error:
        raise mistake(path, entry.name, "words", str(error).replace("--within", "it")) from None


def _class_of(model: RecurrentClassifier, label: bool | int | str) -> int:
    if (position := position_of(model, label)) < 0:
        raise InputError(
            f"{label!r:.60} is none of the model's labels ({listing(model.label_names)})."
        )
    return position


def _language(
    model: RecurrentClassifier, spec: object, max_length: int | None, budget: Budget
) -> Automaton | None:
    """An acceptor over the model's alphabet."""
    reference = open_domain(model, max_length, spec, budget).within
    assert reference is not None
    if (found := finite_form(reference, model, max_length)) is None:
        return None
    return replace(found, outputs=accepting_states(found).astype(np.int64), labels=VERDICTS)
