"""The symbols outside a model's vocabulary: which of them a claim speaks of, and which it omits."""

from typing import NamedTuple

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.symbol_classes import other_characters, other_words
from seqaudit.commands.common.rule_spec import symbols_known_to
from seqaudit.commands.common.spec import is_builtin, pattern_of
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import listing
from seqaudit.instruments.proof.feed import drops_unknown
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_STAND_IN = "\N{REPLACEMENT CHARACTER}"


class Strangers(NamedTuple):
    """Attributes:
    covered: One of each class of unknown symbols that a regex speaks of.
    left_out: Those that words of the domain may hold, and that the claim does not cover.
    """

    covered: tuple[str, ...] = ()
    left_out: str | None = None


def reading_unknown(model: RecurrentClassifier) -> RecurrentClassifier:
    """With a symbol that stands for the unknown ones, if the model reads them as a token."""
    return model if model.unknown_token is None else model.with_unknown()


def reading_all_of(model: RecurrentClassifier, spec: object, within: object) -> RecurrentClassifier:
    """As `reading_unknown`, but only if the SPEC speaks of unknown symbols."""
    if model.unknown_token is None or model.vocabulary.admits_unknown:
        return model
    if pattern_of(spec) is None:
        own = symbols_known_to(spec)
        is_named = own is not None and model.unknown_token in own.positions
        return model.with_unknown() if is_named and _has_own_token(model) else model
    wider = model.with_unknown()
    return wider if strangers(wider, spec, within, is_one_sided=False).covered else model


def strangers(
    model: RecurrentClassifier, spec: object, within: object, *, is_one_sided: bool
) -> Strangers:
    """A one-sided claim loses nothing by a symbol that never occurs in its language."""
    if model.unknown_token is None and not drops_unknown(model) and not model.takes_numbers:
        return Strangers()  # the model refuses them
    ordinary, pattern = model.vocabulary.ordinary_alphabet, pattern_of(spec)
    domain = pattern_of(within)
    if pattern is None and domain is None and _has_a_symbol_for_all(model, spec):
        return Strangers()
    if _keeps_to(ordinary, within) or (is_one_sided and _keeps_to(ordinary, spec)):
        return Strangers()

    patterns = [each for each in (pattern, domain) if each is not None]
    others = other_words if ordinary.separator else other_characters
    classes = None
    if patterns and not model.takes_numbers:
        classes = others(patterns, ordinary.positions, lambda x: model.split(x) == (x,))
    if classes is None:
        return Strangers((), _all_unknown(model))
    can_cover = model.vocabulary.admits_unknown or drops_unknown(model)
    can_cover &= within is None or domain is not None
    covered, silent, changed = list[str](), list[str](), list[str]()
    for member, is_usable, mentioned in classes:
        is_mentioned = pattern is not None and mentioned[0]
        if not is_usable:
            changed += [member] * is_mentioned
        elif is_mentioned and can_cover:
            covered.append(member)
        elif is_mentioned or pattern is None or not is_one_sided:
            silent.append(member)
    if domain is not None:
        everything = Alphabet((*ordinary.symbols, *(each.member for each in classes)))
        used = _symbols_used(automaton_from_regex(domain, everything))
        silent, changed = ([x for x in group if x in used] for group in (silent, changed))
    parts = []
    if silent:
        parts.append(
            f"unknown symbols such as {listing(silent)}" if covered else _all_unknown(model)
        )
    if changed:
        parts.append(f"symbols such as {listing(changed)}, which the model's text rules alter")
    return Strangers(tuple(covered), " or ".join(parts) or None)


def is_silent_on_unknown(model: RecurrentClassifier, spec: object) -> bool:
    """Whether it is a machine whose own alphabet lacks the model's symbol for the unknown ones."""
    own = symbols_known_to(spec)
    return is_builtin(spec) or (own is not None and model.unknown_token not in own.positions)


def _has_a_symbol_for_all(model: RecurrentClassifier, spec: object) -> bool:
    """Whether the SPEC is asked about the model's unknown token, and tells no others apart."""
    if not model.vocabulary.admits_unknown or is_silent_on_unknown(model, spec):
        return False
    own = symbols_known_to(spec) or model.alphabet
    return _has_own_token(model) and own.positions.keys() <= model.alphabet.positions.keys()


def _has_own_token(model: RecurrentClassifier) -> bool:
    """A stand-in that was named after one of the user's characters speaks for that one alone."""
    token = str(model.unknown_token)
    is_ordinary = token in model.vocabulary.ordinary_alphabet.positions
    return not is_ordinary and (len(token) > 1 or token == _STAND_IN)


def _all_unknown(model: RecurrentClassifier) -> str:
    fate = f"reads as {model.unknown_token}"
    if drops_unknown(model):
        fate = "drops"
    elif model.unknown_token is None:
        fate = "reads as numbers"
    elif model.card.conventions.unknown in ("pad", "zeros"):
        fate = "reads as " + ("padding" if model.card.conventions.unknown == "pad" else "zeros")
    return f"unknown symbols (which the model {fate})"


def _keeps_to(alphabet: Alphabet, language: object) -> bool:
    """Whether it is a machine that accepts no word with any other symbol."""
    if language is None or pattern_of(language) is not None:
        return False
    own = symbols_known_to(language)
    if isinstance(language, Automaton) and language.is_acceptor:
        return _symbols_used(language) <= alphabet.positions.keys()
    return own is not None and own.positions.keys() <= alphabet.positions.keys()


def _symbols_used(language: Automaton) -> set[str]:
    return set(language.alphabet.decode(tuple(language.symbols_used.tolist())))
