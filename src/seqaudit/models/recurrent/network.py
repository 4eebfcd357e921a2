"""The recurrent family: from stored weights and a card to a model."""

from dataclasses import replace

from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import TEXT_RULES
from seqaudit.models.conventions.describing import Network
from seqaudit.models.conventions.settling.choices import InputKind, Readings
from seqaudit.models.formats.contents import StoredTensors
from seqaudit.models.formats.tensors import of_one_kind, on_cpu, possible_rows
from seqaudit.models.recurrent.assembly import StoredNetwork, fitting_layouts, takes_numbers
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.layout import Layout, find_layouts
from seqaudit.models.recurrent.tagger import RecurrentTagger, reading_every_step, tagger_readings


class RecurrentNetwork(Network):
    can_tag = True

    def __init__(self, stored: StoredTensors) -> None:
        self._stored = stored
        self._tensors = of_one_kind(stored.tensors)
        self.rows = possible_rows(self._tensors)

    def check(self, card: ModelCard) -> None:
        find_layouts(self._tensors, card.conventions.ignore, trust_names=False)

    def fitted(self, card: ModelCard) -> ModelCard:
        card = self._stored.statement(card)
        card.conventions.refuse(("conv_padding",), "a model without convolutions")
        if card.task == "tagger":
            card = reading_every_step(card)
        layout = self._layout(card)
        if takes_numbers(layout, card.vocabulary):
            return card
        if card.conventions.number_offset:
            card.conventions.refuse(("number_offset",), "a model that is not fed numbers")
        return replace(card, vocabulary=card.vocabulary.extended_to(layout.rows(self._tensors)))

    def input_kind(self, card: ModelCard) -> InputKind:
        layout = self._layout(card)
        if takes_numbers(layout, card.vocabulary):
            return "numbers"
        return "one-hot" if layout.embedding is None else "ids"

    def readings(self, card: ModelCard) -> Readings:
        from seqaudit.models.recurrent.readings import recurrent_readings

        readings = tagger_readings if card.task == "tagger" else recurrent_readings
        return readings(on_cpu(self._tensors), card)

    def build(self, card: ModelCard, origin: Description) -> Classifier:
        origin = origin.assuming(*self._stored.assumptions).doubting(*self._stored.caveats)
        if card.task == "language-model":
            return self._language_model(card, origin)
        if card.task == "tagger":
            return RecurrentTagger.of(self._tensors, card, origin)
        return RecurrentClassifier.of(self._tensors, card, origin)

    def _layout(self, card: ModelCard) -> Layout:
        return fitting_layouts(self._tensors, card, trust_names=False)[0]

    def _language_model(self, card: ModelCard, origin: Description) -> Classifier:
        from seqaudit.models.recurrent.language import LanguageModel
        from seqaudit.models.recurrent.language_acceptor import LanguageAcceptor

        card.conventions.refuse((*TEXT_RULES, "prepare", "unknown"), "a language model")
        start = {"bos": card.vocabulary.token_for("bos", "sos")}
        card = card.completed("assumed", start)
        stored = StoredNetwork.of(on_cpu(self._tensors), card)
        return LanguageAcceptor(LanguageModel.of(stored, origin), stored.card)
