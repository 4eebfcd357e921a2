"""Recurrent language models, as predictors of the next symbol."""

from dataclasses import replace

import numpy as np
import torch

from seqaudit.automata.probabilistic import Predictor
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.stepper import States
from seqaudit.models.compute.head import apply_head
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.assumptions import described
from seqaudit.models.recurrent.engine.choice import recurrent_stepper
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.weights import RecurrentWeights


class LanguageModel(Predictor):
    """A recurrent network whose head has one output for each token of its vocabulary.

    Probabilities are shared out among the alphabet and the end token alone: padding and start
    tokens are never drawn. A model with no end token never ends a word.
    """

    def __init__(
        self,
        weights: RecurrentWeights,
        vocabulary: Vocabulary,
        description: Description,
        device: str = "cpu",
    ) -> None:
        if weights.outputs != len(vocabulary):
            raise InputError(
                f"A language model has one output for each of its {len(vocabulary)} tokens, but "
                f"{description.source} has {weights.outputs}."
            )
        if not weights.is_stepwise or weights.readout != "last":
            raise InputError(
                "A language model must read from left to right and predict from its last state, "
                "with no backward layers, pooling or padding."
            )
        self._given = weights, vocabulary, description
        framing = weights.framing
        end = _row(vocabulary, "eos", "sep") if framing.eos is None else framing.eos
        # The end token is what the model predicts, and is not put after the word.
        self.weights = replace(weights, framing=replace(framing, eos=None))
        self.vocabulary = vocabulary.with_unknown()
        self.alphabet = self.vocabulary.alphabet
        self.unknown_token = vocabulary.token_for("unk")
        ending = (
            "The vocabulary has no end token, so words never end (see --eos)."
            if end is None
            else f"Predicting {vocabulary.tokens[end]} ends a word."
        )
        self.description = replace(
            description,
            summary=f"a language model, {description.summary}",
            assumptions=(*(a for a in description.assumptions if "put after" not in a), ending),
        )
        self._rows = np.array(self.vocabulary.rows)
        self._end = end
        self.ends = end is not None
        self._forward = OrdinaryForward(self.weights, self.vocabulary.rows)
        self._device = str(device)
        self._stepper = recurrent_stepper(self.weights, self.vocabulary.rows, device)

    @classmethod
    def of(cls, stored: StoredNetwork, origin: Description) -> "LanguageModel":
        weights = stored.weights()
        # Only a classifier's guesses can be checked with --logits, and a scorer names its own.
        about = replace(described(origin, stored, weights), caveats=origin.caveats)
        return cls(weights, stored.card.symbols, about)

    def on(self, device: str) -> "LanguageModel":
        return self if str(device) == self._device else LanguageModel(*self._given, device)

    def initial(self, count: int = 1) -> States:
        return self._stepper.take(self._stepper.start(), np.zeros(count, np.int64))

    def step(self, states: States, symbols: Ints) -> States:
        return self._stepper.step(states, symbols)

    def predict(self, states: States) -> Floats:
        return self._probabilities(self._stepper.scores(states, Budget()))

    def logits(self, states: States) -> Floats:
        """For each symbol, then for the end."""
        return self._drawn(self._stepper.scores(states, Budget()))

    @torch.inference_mode()
    def along_afresh(self, words: Words) -> Floats:
        """As `along`, from an ordinary forward pass through torch's own layers."""
        tokens = self.weights.framing.apply(as_rows(words, self._rows))
        skipped, starts = int(self.weights.framing.bos is not None), words.prefix_starts()
        found = np.empty((len(words) + words.lengths.sum(), len(self.alphabet) + 1), np.float32)
        for chosen, trace in self._forward.traces(tokens):
            owners, lengths = words[chosen].prefix_owners()
            states = trace.passes[-1][0].states[lengths + skipped, owners]
            logits = apply_head(self.weights.head, states).numpy()
            found[starts[chosen][owners] + lengths] = self._probabilities(logits)
        return found

    def _drawn(self, logits: Floats) -> Floats:
        chosen = logits.take(np.append(self._rows, self._end or 0), 1)
        if self._end is None:
            chosen[:, -1] = -np.inf
        return chosen

    def _probabilities(self, logits: Floats) -> Floats:
        return torch.from_numpy(self._drawn(logits)).softmax(1).numpy()

    def __repr__(self) -> str:
        return f"<seqaudit model: {self.description.summary}>"


def _row(vocabulary: Vocabulary, *roles: str) -> int | None:
    token = vocabulary.token_for(*roles)
    return None if token is None else vocabulary.tokens.index(token)
