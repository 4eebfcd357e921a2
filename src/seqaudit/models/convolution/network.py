"""The convolutional family: from stored weights, or from a program's, to a model."""

from functools import partial

from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.models.blackbox.imitation import imitating_card, match_note, stated_weights
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.describing import Network
from seqaudit.models.conventions.settling.choices import InputKind, Readings
from seqaudit.models.conventions.settling.evidence import KnownValues
from seqaudit.models.convolution.assembly import fitted, with_defaults
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.models.convolution.layout import find_layouts
from seqaudit.models.convolution.readings import convolution_readings
from seqaudit.models.formats.contents import RunningProgram, StoredTensors
from seqaudit.models.formats.tensors import on_cpu, possible_rows


class ConvolutionalNetwork(Network):
    def __init__(self, stored: StoredTensors) -> None:
        self._stored = stored
        self._tensors = on_cpu(stored.tensors)
        self.rows = possible_rows(self._tensors)

    def fitted(self, card: ModelCard) -> ModelCard:
        card = with_defaults(self._stored.statement(card))
        return fitted(card, self._tensors, find_layouts(self._tensors, card, checked=True)[0])

    def input_kind(self, card: ModelCard) -> InputKind:
        return "ids" if find_layouts(self._tensors, card, checked=True)[0].embeddings else "one-hot"

    def readings(self, card: ModelCard) -> Readings:
        return convolution_readings(self._tensors, card)

    def build(self, card: ModelCard, origin: Description) -> Classifier:
        origin = origin.assuming(*self._stored.assumptions).doubting(*self._stored.caveats)
        return ConvolutionClassifier.of(self._tensors, card, origin)


def verified_convolution(
    program: RunningProgram, card: ModelCard, words: Words, known: KnownValues, origin: Description
) -> ConvolutionClassifier:
    """Raises an InputError, with the reason, unless the weights give the `known` outputs."""
    tensors, card = stated_weights(program, card)
    found = imitating_card(
        with_defaults(card), partial(convolution_readings, tensors), words, known
    )
    if found is None:
        raise InputError(f"No convolutions and maximum with these weights match {program.name}.")
    origin = origin.assuming(match_note(program, words, known))
    return ConvolutionClassifier.of(tensors, found, origin)
