"""The conventions stage: completing a network's card from its files and the user's own outputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.options import flag
from seqaudit.data.outputs import KnownOutputs, open_outputs
from seqaudit.data.vocabulary import Vocabulary, is_number
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Description, NoSymbols
from seqaudit.models.conventions import vocabularies
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import FRAMING, TEXT_RULES, ZEROS
from seqaudit.models.conventions.prepare import Prepare
from seqaudit.models.conventions.request import Request, require_symbols
from seqaudit.models.conventions.settling.choices import InputKind, Readings
from seqaudit.models.conventions.settling.evidence import MAX_WORDS, evidence_of
from seqaudit.models.conventions.settling.frames import PADDING_NUMBERS
from seqaudit.models.conventions.settling.search import Settlement, settle
from seqaudit.models.conventions.settling.texts import TextReadings
from seqaudit.models.conventions.vocabularies import Candidate

_MOST_SIZES = 8


class Network(ABC):
    """What a family makes of a file that reads tokens, before it is known how they are made.

    Attributes:
        rows: The sizes that its vocabulary may have, the likeliest first. Empty if not known.
        can_tag: Whether it builds a tagger for a card that asks for one, and `readings` then has a
            row for each token.
    """

    rows: Sequence[int]
    can_tag = False

    @abstractmethod
    def fitted(self, card: ModelCard) -> ModelCard:
        """With what the file says of itself. Raises an InputError if the card does not fit."""

    @abstractmethod
    def input_kind(self, card: ModelCard) -> InputKind: ...

    @abstractmethod
    def readings(self, card: ModelCard) -> Readings: ...

    @abstractmethod
    def build(self, card: ModelCard, origin: Description) -> Classifier: ...

    def card_of(self, model: Classifier, card: ModelCard) -> ModelCard:
        """The card that opens the same file as this model again, with its defaults written out."""
        return getattr(model, "card", card)

    def check(self, card: ModelCard) -> None:  # noqa: B027
        """Raises if no vocabulary could help, which the user should hear before looking for one."""


@dataclass(frozen=True)
class Described:
    """A complete card, and how it came about.

    Attributes:
        vocabulary_file: One beside the model, where the user named none.
        has_stand_ins: Whether the tokens are made up.
    """

    card: ModelCard
    origin: Description
    settlement: Settlement | None = None
    vocabulary_file: Path | None = None
    has_stand_ins: bool = False


def describe(
    network: Network, card: ModelCard, request: Request, origin: Description, path: Path | None
) -> Described:
    """The first vocabulary that fits is taken. With the user's outputs, it must give them too."""
    known = None if request.logits is None else _outputs(request, card)
    if known is not None and card.classes is None:
        card = replace(card, classes=known.classes)
    if known is not None and known.are_tags:
        card = replace(card, task="tagger")
    if card.task == "next-event" and card.conventions.pad_to and known is None:
        card = card.completed("assumed", {"truncate": "left"})
    prepare = prepare_of(request)
    if prepare is not None:
        card = _prepared(card, request, prepare, known)
    candidates = _candidates(network, card, request, known, path)
    has_stand_ins = not candidates
    if has_stand_ins:
        network.check(card)
        if not (request.allows_stand_ins and network.rows):
            require_symbols(card)
        candidates = [Candidate(vocabularies.numbered(rows, "s")) for rows in network.rows]
    failures, found = [], []
    for vocabulary, doubt, file in candidates[:_MOST_SIZES]:
        try:
            fitted, settlement = _completed(network, card, vocabulary, known, prepare)
        except InputError as failure:
            failures.append(failure)
            continue
        is_verified = settlement is not None and settlement.verified
        about = _noted(origin, doubt, settlement)
        found.append(Described(fitted, about, settlement, file, has_stand_ins))
        if known is None or is_verified:
            return found[-1]
    if not found:
        raise failures[0]
    return min(found, key=lambda each: each.settlement.error if each.settlement else 0)


def prepare_of(request: Request) -> Prepare | None:
    if request.prepare is None:
        return None
    return Prepare(request.prepare, str(request.conventions.prepare))


def _outputs(request: Request, card: ModelCard) -> KnownOutputs:
    assert request.logits is not None
    if card.task == "language-model":
        raise InputError("--logits settles classifiers, and not language models.")
    known = open_outputs(request.logits, card.vocabulary.alphabet if len(card.vocabulary) else None)
    if known.are_tags and card.task == "next-event":
        raise InputError("For --next-event, --logits needs outputs for whole windows, not tags.")
    return known


def _prepared(
    card: ModelCard, request: Request, prepare: Prepare, known: KnownOutputs | None
) -> ModelCard:
    """The function does all that is done to a text, so only a module's own needs are noted."""
    replaced = {*TEXT_RULES, *FRAMING, "unknown", "number_offset", "first_row"} - {"split", "pad"}
    if idle := [flag(name) for name in request.given if name in replaced]:
        raise InputError(f"{', '.join(idle)} cannot be applied with --prepare, which replaces it.")
    if request.conventions.split not in (None, "characters", "words"):
        raise InputError(
            "With --prepare, --split says what words are made of: characters or words."
        )
    samples = [str(each.word) for each in known.examples[:3]] if known else []
    samples += request.vocabulary.alphabet.symbols[:3] if request.vocabulary else ()
    # A module may take only this length, and may want to be told where the padding is.
    held: dict[str, Any] = {"bos": None, "eos": None, "number_offset": 0.0}
    if lengths := prepare.lengths([*samples, "a", "A", "1"]):
        held["pad_to"] = min(lengths) if len(lengths) == 1 else None
    return card.updated("read", held).completed("assumed", {"pad": "0"})


def _candidates(
    network: Network,
    card: ModelCard,
    request: Request,
    known: KnownOutputs | None,
    path: Path | None,
) -> list[Candidate]:
    rows = network.rows
    if request.prepare is not None:
        return [Candidate(vocabularies.numbered(size)) for size in rows or [2]]
    if len(card.vocabulary):
        if request.first_row is not None:
            moved = vocabularies.from_row(card.vocabulary, request.first_row)
            return [Candidate(moved.extended_to(rows[0]) if rows else moved)]
        shifts = vocabularies.shifted(card.vocabulary, rows) if known else ()
        return [vocabularies.sized(card.vocabulary, rows), *shifts]
    found = vocabularies.beside(path, rows) if path and rows else []
    if len(found) > 1 and known is None and not request.allows_stand_ins:
        files = listing(str(each.file) for each in found)
        raise NoSymbols(f"Several vocabularies beside the model fit it: {files}. Give --vocab.")
    if known is None:
        return found if len(found) == 1 else []
    return found or _numbers_in(network, card, known)


def _numbers_in(network: Network, card: ModelCard, known: KnownOutputs) -> list[Candidate]:
    """A network that is fed numbers needs no vocabulary. Its classes are its usual symbols."""
    typed = {symbol for each in known.examples for symbol in each.symbols(_at_spaces)}
    symbols = card.classes if card.classes and len(card.classes) > 2 else typed
    if len(symbols) < 2 or not all(map(is_number, {*symbols, *typed})):
        return []
    vocabulary = Vocabulary(tuple(sorted(symbols, key=float)))
    try:
        kind = network.input_kind(network.fitted(replace(card, vocabulary=vocabulary)))
    except InputError:
        return []
    return [Candidate(vocabulary)] if kind == "numbers" else []


def _at_spaces(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _completed(
    network: Network,
    card: ModelCard,
    vocabulary: Vocabulary,
    known: KnownOutputs | None,
    prepare: Prepare | None,
) -> tuple[ModelCard, Settlement | None]:
    # An author may have used only the tokenizer's table, so the outputs have the last word.
    conventions = card.conventions.completed(
        "inferred" if known else "read", vocabulary.conventions
    )
    if not vocabulary.token_for("unk"):
        named = [token for token in vocabulary.looking_like("unk") if not token.isalpha()]
        conventions = conventions.completed("read", {"unknown": named[0]} if named else {})
    if vocabulary.numbers and is_number(conventions.pad):
        wider = replace(card, vocabulary=vocabulary.with_tokens([str(conventions.pad)]))
        if network.input_kind(wider) == "numbers":
            vocabulary = wider.vocabulary
    card = network.fitted(replace(card, vocabulary=vocabulary, conventions=conventions))
    if card.task == "tagger" and not network.can_tag:
        raise InputError(
            "These weights give one answer for a whole word. To run them as a tagger, give their "
            "class with --module 'file.py:Class(ARGS)'."
        )
    if prepare is not None and network.input_kind(card) == "one-hot":
        card = card.updated("read", {"unknown": ZEROS})
    return (card, None) if known is None else _settled(network, card, known, prepare)


def _settled(
    network: Network, card: ModelCard, known: KnownOutputs, prepare: Prepare | None
) -> tuple[ModelCard, Settlement]:
    if card.task == "tagger" and not known.are_tags:
        raise InputError("For a tagger, --logits needs a column 'tags': its answer at each symbol.")
    evidence, kind = evidence_of(known, card), network.input_kind(card)
    examples, searched = known.examples[:MAX_WORDS], card
    if kind == "numbers":  # any number can be read, and so can be in the evidence or pad it
        split = prepare or card.text_rules.symbols
        typed = (symbol for each in examples for symbol in each.symbols(split))
        wider = card.vocabulary.with_tokens([*filter(is_number, typed), *PADDING_NUMBERS])
        searched = replace(card, vocabulary=wider)
    layers = searched
    if known.values is None:  # a rising function of the outputs changes no label
        layers = searched.completed("given", {"output_activation": "none"})
    texts = TextReadings(searched, examples, kind, prepare)
    settled, settlement = settle(searched, evidence, texts, network.readings(layers), kind)
    vocabulary, pad = card.vocabulary, settled.conventions.pad
    if kind == "numbers" and is_number(pad):
        vocabulary = vocabulary.with_tokens([str(pad)])
    return replace(settled, vocabulary=vocabulary), settlement


def _noted(origin: Description, doubt: str | None, settlement: Settlement | None) -> Description:
    if doubt is not None:
        is_verified = settlement is not None and settlement.verified
        origin = origin.assuming(f"{doubt}.") if is_verified else origin.doubting(f"{doubt}.")
    if settlement is None:
        return origin
    origin = origin.assuming(settlement.sentence())
    if not settlement.verified and settlement.error:
        origin = origin.doubting("The model, as it is run here, does not quite give your --logits.")
    return origin
