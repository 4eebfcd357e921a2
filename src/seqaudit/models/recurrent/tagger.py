"""A recurrent network whose head reads the top layer's output at every token."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Words
from seqaudit.models.blackbox.imitation import stated_weights
from seqaudit.models.blackbox.runnable import trial_words
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.compute.head import apply_head
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.conventions.settling.choices import Choice, Readings
from seqaudit.models.conventions.settling.evidence import KnownValues
from seqaudit.models.conventions.token_tagger import TokenTagger
from seqaudit.models.formats.contents import RunningProgram
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.model import RecurrentModel
from seqaudit.models.recurrent.weights import RecurrentWeights

_OF_THE_HEAD = ("state_activation", "directions", "head_activation", "output_activation")
_TRIALS = (1, 2, 3, 4, 5, 7, 15, 40), 4


class RecurrentTagger(RecurrentModel, TokenTagger):
    kind = "recurrent tagger"
    capabilities = frozenset[Capability]({"classifier", "encoder"})

    def __init__(
        self, stored: StoredNetwork, weights: RecurrentWeights, description: Description
    ) -> None:
        # Padding on the left tells the network how many symbols are still to come.
        is_led_in = weights.framing.pad_to is not None and weights.framing.pad_side == "left"
        self.looks_ahead = bool(weights.backward) or is_led_in
        super().__init__(stored, weights, description)

    @classmethod
    def of(cls, tensors: Tensors, card: ModelCard, origin: Description) -> Self:
        model = super().of(tensors, card, origin)
        about = model.description
        notes = [text.replace("at the last token", "at each token") for text in about.assumptions]
        summary = f"{about.summary}, an answer for each symbol"
        model.description = replace(about, summary=summary, assumptions=tuple(notes))
        return model

    def token_scores(self, tokens: Words) -> Floats:
        return self._forward.token_scores(tokens)

    def _weights_to_step(self) -> RecurrentWeights | None:
        if self.looks_ahead:
            return None
        # Nothing that is put after a word can change the answers within it.
        return replace(self.arrays, framing=Framing(self.framing.bos))


def reading_every_step(card: ModelCard) -> ModelCard:
    if card.conventions.readout != "last-step":
        card.conventions.refuse(("readout",), "a tagger, whose head reads every step")
    return card.updated("read", {"readout": "last-step"})


def tagger_readings(tensors: Tensors, card: ModelCard) -> Readings:
    """Logits for every token, under each choice that a classifier with these weights would have."""
    from seqaudit.models.recurrent.forward import OrdinaryForward
    from seqaudit.models.recurrent.readings import recurrent_readings

    networks = []
    for choice, _ in recurrent_readings(tensors, card)(Words.of([[0]])):
        conventions = replace(card.conventions, **choice, unknown=ZEROS, accept=1)
        weights = StoredNetwork.of(tensors, replace(card, conventions=conventions)).weights()
        body = tuple(value for name, value in choice.items() if name not in _OF_THE_HEAD)
        networks.append((choice, body, weights))
    forwards = {body: OrdinaryForward(weights, []) for _, body, weights in networks}

    def readings(tokens: Words) -> Iterator[tuple[Choice, Floats]]:
        outputs = {body: forward.token_outputs(tokens)[0] for body, forward in forwards.items()}
        for choice, body, weights in networks:
            yield choice, apply_head(weights.head, outputs[body]).numpy()

    return readings


def twin_tagger(program: RunningProgram, itself: TokenTagger) -> RecurrentTagger | None:
    """The program's weights in seqaudit's own layers, if they then give all its outputs."""
    tokens = itself.card.framed(trial_words(itself.card, *_TRIALS))
    try:
        known = KnownValues(itself.card.accepting_last(itself.token_scores(tokens)))
        tensors, card = stated_weights(program, itself.card)
        card = reading_every_step(card)
        for choice, logits in tagger_readings(tensors, card)(tokens):
            if known.misfit(logits).error <= known.exact:
                found = card.updated("verified", choice)
                return RecurrentTagger.of(tensors, found, itself.description)
    except InputError:  # its layers are not of a known kind
        return None
    return None
