"""A network filter by filter, and what its filters pick in some texts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.instruments.filters.result_types import Ngram, Slot
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.models.convolution.weights import Bank


@dataclass(frozen=True, eq=False)
class Reading:
    """Texts after a forward pass. `values` and `starts` are [texts, filters].

    Attributes:
        gold: The right class of each text, if the data says.
    """

    words: Words
    padded: Words
    values: Floats
    starts: Ints
    logits: Floats
    gold: Ints | None

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def predicted(self) -> Ints:
        return self.logits.argmax(1)

    def winners(self, unit: "Unit") -> Ints:
        """The embedding rows of the filter's best window in each text: [texts, width]."""
        firsts = self.padded.starts + self.starts[:, unit.index]
        return self.padded.symbols[firsts[:, None] + np.arange(unit.width)]


class Network:
    """Attributes:
    tokens: The token of each row of `weights.table`.
    word_rows: The rows of ordinary words, without padding or the unknown token.
    """

    def __init__(self, model: ConvolutionClassifier) -> None:
        self.model, self.weights = model, model.weights
        unnamed = ("reject", "accept") if model.is_acceptor else tuple(map(str, model.labels))
        self.classes = model.class_names or unnamed
        if model.is_acceptor:
            # The threshold moves into the bias, so that the larger logit is the model's verdict.
            *inner, last = self.weights.head
            shift = last.bias.new_tensor([0, math.log(model.threshold / (1 - model.threshold))])
            head = (*inner, replace(last, bias=last.bias - shift))
            self.weights = replace(self.weights, head=head)
        self.tokens = (*model.vocabulary.tokens, None)
        self.word_rows = np.array(replace(model.vocabulary, admits_unknown=False).rows)

    def read(self, words: Words, gold: Ints | None = None) -> Reading:
        padded = self.weights.padded(self.model.embedding_rows(words))
        values, starts = self.weights.winners(padded)
        return Reading(words, padded, values, starts, self.weights.logits(values), gold)

    def units(self) -> Iterator["Unit"]:
        places = ((bank, at) for bank in self.weights.banks for at in range(len(bank)))
        return (Unit(self, index, bank, at) for index, (bank, at) in enumerate(places))

    def fires(self, values: Floats) -> Bools:
        """Whether a value reaches the head. Under a ReLU, a silent filter has picked nothing."""
        return values > (0 if self.weights.activation == "relu" else -np.inf)


class Unit:
    """One filter.

    Attributes:
        table: The activation of each embedding row in each slot.
    """

    def __init__(self, network: Network, index: int, bank: Bank, at: int) -> None:
        self.index, self.bank, self.width, self.bias = index, bank, bank.width, float(bank.bias[at])
        with torch.no_grad(), full_precision():
            self.table = (network.weights.table @ bank.kernel[at].T).cpu().double().numpy()
        self._tokens, self._word_rows = network.tokens, network.word_rows

    def slots(self, ngrams: Ints) -> Floats:
        return self.table[ngrams, np.arange(self.width)]

    def activations(self, ngrams: Ints) -> Floats:
        """Equal n-grams get equal values here, whereas a convolution may round them apart."""
        return self.slots(ngrams).sum(-1) + self.bias

    def ngram(self, rows: Ints, count: int) -> Ngram:
        slots = self.slots(rows)
        return Ngram(
            words=tuple(self._tokens[row] for row in rows),
            slots=rounded(slots),
            activation=round(float(self.activations(rows)), 6),
            count=int(count),
            ranks=tuple(((self._of_words > slots[:, None]).sum(1) + 1).tolist()),
        )

    def strongest(self, ngrams: Ints, most: int) -> tuple[Ngram, ...]:
        """The different ones among these, each with how often it is there."""
        distinct, counts = np.unique(ngrams, axis=0, return_counts=True)
        order = np.argsort(-self.activations(distinct), kind="stable")[:most]
        return tuple(self.ngram(distinct[at], counts[at]) for at in order)

    def best_possible(self) -> Ints:
        return self._word_rows[self._of_words.argmax(1)]

    def extremes(self, most: int) -> tuple[Slot, ...]:
        def listed(rows: Ints, slot: int) -> tuple[tuple[str, float], ...]:
            words = (str(self._tokens[row]) for row in rows)
            return tuple(zip(words, rounded(self.table[rows, slot]), strict=True))

        ranked = self._word_rows[np.argsort(-self._of_words, axis=1)]
        return tuple(
            Slot(best=listed(rows[:most], slot), worst=listed(rows[::-1][:most], slot))
            for slot, rows in enumerate(ranked)
        )

    @cached_property
    def _of_words(self) -> Floats:
        return np.ascontiguousarray(self.table[self._word_rows].T)


def rounded(values: Floats) -> tuple[float, ...]:
    return tuple(np.round(values.astype(float), 6).tolist())
