"""What a Keras model's input says of the card, whoever then runs it. TFLite files share it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import MAX_PADDED_LENGTH, ZEROS, Basis, Conventions
from seqaudit.models.conventions.framing import count_ends
from seqaudit.models.conventions.settling.choices import InputKind
from seqaudit.models.conventions.vocabularies import WrongVocabulary
from seqaudit.models.formats.calling import Runner, first_that_works

Firmness = Literal["needed", "stated", "likely", "first batch"]
"""How far a length holds. A Sequential that was given no input saves the first that it met."""


@dataclass(frozen=True)
class KerasInput:
    """Attributes:
    rows: The embedding's rows or the one-hot width, where that is known.
    masked: Whether its layers are told where the padding is.
    skips_padding: Whether it is run without the padding that it would skip anyway.
    tags: Whether it has an output for each step.
    """

    source: str
    kind: InputKind
    rows: int | None
    length: int | None
    firmness: Firmness = "stated"
    masked: bool = False
    skips_padding: bool = False
    tags: bool = False

    def __post_init__(self) -> None:
        if self.length is not None and self.length > MAX_PADDED_LENGTH:
            raise InputError(f"{self.source} reads over the limit of {MAX_PADDED_LENGTH:,} tokens.")

    @property
    def sizes(self) -> list[int]:
        """As `Program.rows`."""
        return [self.rows] if self.rows else []

    @property
    def assumptions(self) -> tuple[str, ...]:
        if self.length is None or self.firmness in ("needed", "stated"):
            return ()
        return (
            f"The file records a length of {self.length}, which may be only that of the first "
            f"batch. --pad-to {self.length} pads and cuts to it, and --pad-to 0 does neither.",
        )

    def stated(self, card: ModelCard, facts: dict[str, Any]) -> ModelCard:
        """With the `facts` that the layers state, unless the user has said otherwise."""
        facts = {k: v for k, v in facts.items() if card.conventions.basis(k) != "given"}
        vocabulary, conventions = self._fitted(card), card.conventions.updated("read", facts)
        if self.masked and self.kind == "ids" and vocabulary.padding_row != 0:
            conventions = conventions.completed("read", {"pad": vocabulary.tokens[0]})
        if self.skips_padding:
            conventions = self._cut(conventions)
        else:
            conventions = self._padded(conventions, vocabulary)
        task = "tagger" if self.tags and card.task in ("acceptor", "classifier") else card.task
        return replace(card, task=task, vocabulary=vocabulary, conventions=conventions)

    def runner(self, call: Any, card: ModelCard, **known: Any) -> Runner:
        """How `call` is fed. `known` holds further fields of a `Runner`."""
        form = Runner(
            call,
            "batch-first",
            one_hot=self.rows if self.kind == "one-hot" else None,
            length=self.length if self.firmness == "needed" else None,
            numbers=card.numbers if self.kind == "numbers" else None,
            per_step=self.tags,
            **known,
        )
        # A trial could take a tagger's single output at each step for so many classes.
        return form if self.tags else first_that_works([form], card.symbols.rows, self.source)

    def _fitted(self, card: ModelCard) -> Vocabulary:
        vocabulary, rows = card.vocabulary, self.rows
        if self.kind == "numbers" and vocabulary.numbers is None:
            raise WrongVocabulary(
                f"{self.source} is fed one number at each step, so its symbols must be numbers, "
                "as in --symbols 1,2,3. If it takes counts of words or other features, give a "
                "function that makes them and runs it, as file.py:name."
            )
        if rows is None:
            return vocabulary
        is_one_short = len(vocabulary) == rows - 1 and vocabulary.padding_row is None
        if is_one_short and self.masked and self.kind == "ids":
            return replace(vocabulary, tokens=("<pad>", *vocabulary.tokens))
        if vocabulary.fits(rows):
            return vocabulary.extended_to(rows)
        has = f"its embedding has {rows:,} rows"
        if self.kind == "one-hot":
            has = f"it takes one-hot vectors of {rows:,}"
        advice = "Give the vocabulary that it was trained with."
        if len(vocabulary) < rows:
            advice = "If they are numbered from 1, as is usual in Keras, give --first-row 1."
        raise WrongVocabulary(
            f"{self.source} was given {len(vocabulary):,} symbols, but {has}. {advice}"
        )

    def _length(self, conventions: Conventions) -> tuple[Basis, int | None]:
        """A length that is in doubt holds once the user says how texts are padded or cut."""
        if self.firmness in ("needed", "stated"):
            return "read", self.length
        is_asked = "given" in map(conventions.basis, ("pad", "pad_side", "truncate"))
        return "inferred", self.length if is_asked or self.firmness == "likely" else None

    def _padded(self, conventions: Conventions, vocabulary: Vocabulary) -> Conventions:
        """The defaults are those of keras.utils.pad_sequences: with zeros, and on the left."""
        basis, length = self._length(conventions)
        # With no length, the author's padding is not known, and so none is only the best guess.
        conventions = conventions.completed(basis if length else "inferred", {"pad_to": length})
        if self.firmness == "needed" and conventions.pad_to != length:
            if not conventions.prepare:
                raise InputError(f"{self.source} takes only {length} tokens. Leave out --pad-to.")
            raise InputError(
                f"{self.source} takes {length} tokens, so --prepare must give as many."
            )
        if conventions.pad_to is None:
            return conventions
        if conventions.padding_row(vocabulary) is None or (self.masked and self.kind != "ids"):
            pad = vocabulary.tokens[0] if self.kind == "ids" else ZEROS
            conventions = conventions.completed("assumed", {"pad": pad})
        return conventions.completed("assumed", {"pad_side": "left", "truncate": "left"})

    def _cut(self, conventions: Conventions) -> Conventions:
        """All that is left of padding to a length is that longer texts are cut."""
        basis, length = self._length(conventions)
        if conventions.pad_to is not None or conventions.basis("pad_to") == "given":
            basis, length = conventions.basis("pad_to"), conventions.pad_to
        elif "pad_to" in conventions.bases:  # a card has been through here before
            return conventions
        conventions = conventions.updated("read", {"pad_to": None})
        if length is None:
            return conventions
        conventions = conventions.completed("assumed", {"truncate": "left"})
        if conventions.truncate == "none":
            return conventions
        room = length - count_ends(conventions.bos, conventions.eos)
        # While its side is a guess the cut is left open, so that --logits can settle it.
        basis = "inferred" if conventions.is_open("truncate") else basis
        if conventions.basis("truncate_to") == "given":
            return conventions
        return conventions.updated(basis, {"truncate_to": room})
