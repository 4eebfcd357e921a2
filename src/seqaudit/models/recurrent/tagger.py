"""A recurrent network whose head reads the top layer's output at every token."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Words, spans
from seqaudit.data.sentence import Sentence
from seqaudit.models.blackbox.runnable import trial_words
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.compute.head import apply_head
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS
from seqaudit.models.conventions.framing import Framing, as_rows
from seqaudit.models.conventions.settling.choices import Choice, Readings
from seqaudit.models.conventions.settling.evidence import KnownValues
from seqaudit.models.conventions.token_tagger import TokenTagger
from seqaudit.models.formats.contents import RunningProgram
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers
from seqaudit.models.recurrent.classifier import described
from seqaudit.models.recurrent.encoder import RecurrentEncoder
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.framed_engine import recurrent_stepper
from seqaudit.models.recurrent.readings import recurrent_readings

_OF_THE_HEAD = ("state_activation", "directions", "head_activation", "output_activation")
_TRIALS = (1, 2, 3, 4, 5, 7, 15, 40), 4


class RecurrentTagger(TokenTagger):
    kind = "recurrent tagger"
    capabilities = frozenset[Capability]({"classifier", "encoder"})
    has_weights = True

    def __init__(self, stored: StoredNetwork, description: Description) -> None:
        self.weights = stored.weights()
        super().__init__(stored.card, self.weights.outputs)
        self.description = description
        self.takes_numbers = takes_numbers(stored.layout, stored.card.vocabulary)
        # Padding on the left tells the network how many symbols are still to come.
        is_led_in = self.framing.pad_to is not None and self.framing.pad_side == "left"
        self.looks_ahead = bool(self.weights.backward) or is_led_in
        self._stored = stored
        self._forward = OrdinaryForward(self.weights, self.vocabulary.rows)
        self._steppers: dict[str, Stepper] = {}
        self.stepper()  # tuned now, so that no search pays for it out of its budget

    @classmethod
    def of(cls, tensors: Tensors, card: ModelCard, origin: Description) -> Self:
        stored = StoredNetwork.of(tensors, card)
        about = described(origin, stored, stored.weights())
        notes = [text.replace("at the last token", "at each token") for text in about.assumptions]
        summary = f"{about.summary}, an answer for each symbol"
        return cls(stored, replace(about, summary=summary, assumptions=tuple(notes)))

    @torch.inference_mode()
    def token_scores(self, tokens: Words) -> Floats:
        logits = apply_head(self.weights.head, _outputs(self._forward, tokens)).numpy()
        return np.pad(logits, ((0, 0), (1, 0))) if logits.shape[1] == 1 else logits

    def stepper(self, device: str = "cpu") -> Stepper:
        if self.looks_ahead:
            return super().stepper(device)
        if device not in self._steppers:
            # Nothing that is put after a word can change the answers within it.
            weights = replace(self.weights, framing=Framing(self.framing.bos))
            rows = self.vocabulary.rows
            self._steppers[device] = recurrent_stepper(weights, rows, torch_device(device))
        return copy.copy(self._steppers[device])  # the same weights, its own count of work

    def with_card(self, card: ModelCard) -> Self:
        return type(self)(replace(self._stored, card=card), self.description)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        rules = self.card.text_rules if self.knows_its_text else None
        return RecurrentEncoder(
            self.weights, self.vocabulary, self.description, pooling, rules=rules
        )


def reading_every_step(card: ModelCard) -> ModelCard:
    if card.conventions.readout != "last-step":
        card.conventions.refuse(("readout",), "a tagger, whose head reads every step")
    return replace(card, conventions=card.conventions.updated("read", {"readout": "last-step"}))


def tagger_readings(tensors: Tensors, card: ModelCard) -> Readings:
    """Logits for every token, under each choice that a classifier with these weights would have."""
    networks = []
    for choice, _ in recurrent_readings(tensors, card)(Words.of([[0]])):
        conventions = replace(card.conventions, **choice, unknown=ZEROS, accept=1)
        weights = StoredNetwork.of(tensors, replace(card, conventions=conventions)).weights()
        body = tuple(value for name, value in choice.items() if name not in _OF_THE_HEAD)
        networks.append((choice, body, weights))
    forwards = {body: OrdinaryForward(weights, []) for _, body, weights in networks}

    def readings(tokens: Words) -> Iterator[tuple[Choice, Floats]]:
        outputs = {body: _outputs(forward, tokens) for body, forward in forwards.items()}
        for choice, body, weights in networks:
            yield choice, apply_head(weights.head, outputs[body]).numpy()

    return readings


def twin_tagger(program: RunningProgram, itself: TokenTagger) -> RecurrentTagger | None:
    """The program's weights in seqaudit's own layers, if they then give all its outputs."""
    card, words = itself.card, trial_words(itself.card, *_TRIALS)
    tokens = itself.framing.apply(as_rows(words, np.array(card.symbols.rows)))
    try:
        known = KnownValues(card.accepting_last(itself.token_scores(tokens)))
        tensors, facts = program.weights()
        tensors = {name: tensor.detach().cpu() for name, tensor in tensors.items()}
        card = reading_every_step(
            replace(card, conventions=card.conventions.completed("read", facts))
        )
        for choice, logits in tagger_readings(tensors, card)(tokens):
            if known.misfit(logits).error <= known.exact:
                found = replace(card, conventions=card.conventions.updated("verified", choice))
                return RecurrentTagger.of(tensors, found, itself.description)
    except InputError:  # its layers are not of a known kind
        return None
    return None


def _outputs(forward: OrdinaryForward, tokens: Words) -> Tensor:
    """The top layer's, with a row for each token."""
    starts, parts, places = tokens.lengths.cumsum() - tokens.lengths, [], []
    for chosen, trace in forward.traces(tokens):
        outputs = trace.outputs().transpose(0, 1)
        parts.append(outputs[torch.arange(outputs.shape[1]) < trace.lengths[:, None]])
        places.append(spans(starts[chosen], tokens.lengths[chosen]))
    return torch.cat(parts)[np.argsort(np.concatenate(places))]
