"""The ways in which an author may have turned the evidence's texts into embedding rows."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints, Word, Words
from seqaudit.data.examples import Written
from seqaudit.data.vocabulary import special_role
from seqaudit.models.capabilities.tagger import UNANSWERED
from seqaudit.models.conventions.alignment import Alignment, is_spaced
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS, Conventions
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.conventions.settling.choices import Choice, InputKind, choices

_DELETED = (r"[^\w\s]", r"[^A-Za-z0-9\s]", r"[^A-Za-z\s]", f"[{re.escape(string.punctuation)}]")
_WORD_SPLITS = (
    "words",
    "punctuation",
    r"regex:\w+",
    r"regex:[\w']+",
    r"regex:[A-Za-z]+",
    r"regex:[A-Za-z0-9]+",
    r"regex:[\w']+|[^\w\s]",
    r"""regex:[^ \t\n!"#$%&()*+,\-./:;<=>?@\[\\\]^_`{|}~]+""",  # Keras's tokenizer
    r"at:[ ,.!?\n]",  # TensorFlow Lite's example for Android
    "at: ",
)
_CHECKED_TOKENS = 1000
_MOST_UNTYPEABLE = 0.03  # of a vocabulary; rules that cannot produce more did not make it
_FEWEST_FOR_UNKNOWN = 5  # words; with fewer, some reading of a mistyped one would fit by chance
_FEWEST_PLAIN, _MOST_SCREENED = 4, 24

Splitting = tuple[Word, ...]
"""The symbols of each text."""


class TextReadings:
    """Rules that split all the texts alike are kept together, and are run once."""

    def __init__(
        self,
        card: ModelCard,
        examples: Sequence[Written],
        kind: InputKind,
        prepare: Callable[[str], Word] | None,
    ) -> None:
        self._card, self._examples, self._kind = card, examples, kind
        self._prepare = prepare
        self._splittings: dict[Splitting, list[Choice]] = defaultdict(list)
        if prepare is not None:
            self._splittings[tuple(each.symbols(prepare) for each in examples)].append({})
            return
        rules = {name: values for name, values in _rule_options(card, examples).items() if values}
        # A rule that changes none of the texts can be neither confirmed nor doubted by them.
        present = self._split({})
        rules = {k: v for k, v in rules.items() if any(self._split({k: x}) != present for x in v)}
        for choice in choices(card.conventions, rules):
            self._splittings[self._split(choice)].append(choice)

    def __len__(self) -> int:
        return len(self._examples)

    @cached_property
    def typed(self) -> set[str]:
        return {symbol for words in self._splittings for word in words for symbol in word}

    def longest(self, chosen: Ints) -> int:
        return max(len(words[at]) for words in self._splittings for at in chosen)

    def plainest(self) -> Ints:
        """The texts that depend least on how a text is read, on which to settle all else first."""
        known, first = self._card.vocabulary.row_of.keys(), next(iter(self._splittings))
        readings = [set(each) for each in zip(*self._splittings, strict=True)]
        doubts = np.array([len(each) for each in readings])
        # A reading with no unknown symbol leaves nothing in doubt.
        doubts[[known >= set(next(iter(each))) for each in readings]] -= 1
        if not doubts.any():
            return np.arange(len(first))
        lengths = np.array(list(map(len, first)))
        order = np.lexsort((lengths, doubts))
        order = order[: max(_FEWEST_PLAIN, np.count_nonzero(doubts == 0))]
        # Short words show the start token and the padding, and long ones the cutting.
        return order[np.unique(np.linspace(0, len(order) - 1, _MOST_SCREENED).astype(int))]

    def rows(self, conventions: Conventions, chosen: Ints) -> list[tuple[list[Choice], Words]]:
        """Each different reading of some texts, with all the choices that give it."""
        found: dict[tuple[tuple[int, ...], ...], list[Choice]] = defaultdict(list)
        for splitting, rules in self._splittings.items():
            for unknown, rows in self._looked_up([splitting[at] for at in chosen], conventions):
                found[rows] += [each | unknown for each in rules]
        return [(rules, Words.of(rows)) for rows, rules in found.items()]

    def unknown_count(self, choice: Choice) -> int:
        """How many symbols of the texts lie outside the vocabulary, under this choice of rules."""
        known = self._card.vocabulary.row_of
        words = next(
            words
            for words, rules in self._splittings.items()
            if any(each.items() <= choice.items() for each in rules)
        )
        return sum(symbol not in known for word in words for symbol in word)

    def places(self, framing: Framing, rows: Words, chosen: Ints) -> Words:
        """For each of some texts, where its symbols lie among the framed tokens of them all."""
        if self._prepare is None:
            places = Words.packed(framing.places(rows.lengths), rows.lengths)
            return Words.of([[at for at in own if at != UNANSWERED] for own in places])
        starts = rows.lengths.cumsum() - rows.lengths
        return Words.of([self._prepared[at] + n for at, n in zip(chosen, starts, strict=True)])

    @cached_property
    def _prepared(self) -> list[Ints]:
        """The places of each text's symbols among the tokens that --prepare makes of it."""
        assert self._prepare is not None
        texts = [example.text for example in self._examples]
        spaced = is_spaced(texts, self._card.conventions.split)
        words = [tuple(text.split() if spaced else text) for text in texts]
        symbols = sorted({symbol for word in words for symbol in word})
        alignment = Alignment(self._prepare, symbols, " " if spaced else "")
        places = map(alignment.places, words, next(iter(self._splittings)))
        return [own[own != UNANSWERED] for own in places]

    def complaint(self) -> InputError:
        """For when no reading can make rows of all the texts."""
        alphabet = self._card.symbols.alphabet
        for example, word in zip(self._examples, next(iter(self._splittings)), strict=True):
            if not alphabet.positions.keys() >= set(word):
                return InputError(f"{example.place}: {alphabet.complaint_about(word)}")
        return InputError("The options that were given fit no reading of the model's shapes.")

    def _split(self, choice: Choice) -> Splitting:
        rules = replace(self._card.text_rules, **{k: v for k, v in choice.items() if v is not None})
        return tuple(example.symbols(rules.symbols) for example in self._examples)

    def _looked_up(
        self, words: list[Word], conventions: Conventions
    ) -> Iterator[tuple[Choice, tuple[tuple[int, ...], ...]]]:
        vocabulary = self._card.vocabulary
        reserved = (
            () if conventions.prepare else (conventions.bos, conventions.eos, conventions.pad)
        )
        symbols = {symbol for word in words for symbol in word}
        known = {
            symbol: vocabulary.row_of[symbol]
            for symbol in symbols
            if symbol in vocabulary.row_of and symbol not in reserved and not special_role(symbol)
        }
        if len(known) == len(symbols):
            yield {}, tuple(tuple(known[symbol] for symbol in word) for word in words)
            return
        for choice in choices(conventions, {"unknown": self._fates(conventions)}):
            row = replace(conventions, **choice).unknown_row(vocabulary)
            if choice["unknown"] == "drop":
                yield choice, tuple(tuple(known[x] for x in word if x in known) for word in words)
            elif row is not None:
                yield choice, tuple(tuple(known.get(x, row) for x in word) for word in words)

    def _fates(self, conventions: Conventions) -> list[str]:
        """A failed look-up often gives 0 or -1, and so the first token or the last."""
        vocabulary = self._card.vocabulary
        if len(self) < _FEWEST_FOR_UNKNOWN:
            return []
        if conventions.pad in self.typed:
            return ["pad"]
        fates = ["pad"] if conventions.padding_row(vocabulary) is not None else []
        fates += [ZEROS] if self._kind != "ids" else []
        fates += [*vocabulary.looking_like("unk"), *filter(None, vocabulary.tokens[:1])]
        fates += filter(None, vocabulary.tokens[-1:])
        own_row = conventions.unknown_row(vocabulary)
        by_row = {replace(conventions, unknown=x).unknown_row(vocabulary): x for x in fates[::-1]}
        others = [fate for row, fate in reversed(by_row.items()) if row != own_row]
        return others if self._card.task == "tagger" else ["drop", *others]


def _rule_options(card: ModelCard, examples: Sequence[Written]) -> dict[str, list[Any]]:
    """The values of each open text rule that could have produced the vocabulary."""
    tokens = card.vocabulary.ordinary_alphabet.symbols[:_CHECKED_TOKENS]
    tokens = tuple(token for token in tokens if not re.fullmatch(r"[<\[_].+[>\]_]", token))
    options: dict[str, Iterable[Any]] = {"case": ["lower", "upper"], "accents": ["strip"]}
    if card.reads_characters:
        options["split"] = ["characters", "regex:[^ ]"]
    else:
        options |= {"delete": _DELETED, "split": _WORD_SPLITS}

    def could_make_them(name: str, value: Any) -> bool:
        rules = replace(card.text_rules, **{name: value})
        missed = sum(rules.symbols(token) != (token,) for token in tokens)
        return missed <= _MOST_UNTYPEABLE * len(tokens)

    found = {k: [x for x in values if could_make_them(k, x)] for k, values in options.items()}
    sizes = set(map(len, tokens))
    is_unspaced = not any(" " in each.word for each in examples if isinstance(each.word, str))
    if len(sizes) == 1 and min(sizes) > 1 and is_unspaced:
        found["split"] += [f"ngrams:{min(sizes)}", f"blocks:{min(sizes)}"]
    if card.conventions.split is None:  # the default needs no second name
        found["split"] = [split for split in found["split"] if split != card.text_rules.split]
    return {name: values for name, values in found.items() if card.conventions.is_open(name)}
