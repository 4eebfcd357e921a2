"""The Hugging Face family. What a model can do is told from its configuration alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.corpora.sentence import Sentence
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description, Model, NoSymbols
from seqaudit.models.capabilities.scorer import Scorer
from seqaudit.models.capabilities.sentences import SentenceClassifier
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.request import Request
from seqaudit.models.formats.extras import import_extra
from seqaudit.models.formats.hub import HubModel, Pretrained, load_pretrained, quiet_transformers
from seqaudit.models.transformer.classifier import TextClassifier
from seqaudit.models.transformer.encoder import OWN_TASKS, TransformerEncoder
from seqaudit.models.transformer.scorer import TransformerScorer, is_masked
from seqaudit.models.transformer.sentences import TransformerSentences

_CAPABILITIES: dict[str, frozenset[Capability]] = {
    "Transformer classifier": frozenset({"classifier", "sentence classifier", "encoder"}),
    "causal language model": frozenset({"scorer", "causal scorer", "encoder"}),
    "masked language model": frozenset({"scorer", "encoder"}),
    "encoder": frozenset({"encoder"}),
}


class TransformerModel(Model):
    """Each capability loads the weights with the head that it needs."""

    def __init__(
        self, hub: HubModel, card: ModelCard, request: Request, origin: Description
    ) -> None:
        self.hub, self.card, self._request = hub, card, request
        config = hub.config
        self.kind = _kind_of(hub)
        self.capabilities = _CAPABILITIES[self.kind]
        self.lacks_symbols = "classifier" in self.capabilities and not len(card.vocabulary)
        self.rows = getattr(config, "vocab_size", None)
        if "classifier" in self.capabilities:
            self.class_names = card.classes or tuple(map(str, config.id2label.values()))
        layers, width = (getattr(config, x, None) for x in ("num_hidden_layers", "hidden_size"))
        size = f", {layers} x {width}" if layers and width else ""
        is_named = hub.live is None or origin.sha256 is not None
        source = origin.source if is_named else hub.name
        self.description = replace(origin, source=source, summary=hub.architecture + size)

    @property
    def noun(self) -> str:
        if self.kind.endswith("language model"):
            return f"language model ({self.hub.architecture})"
        return f"{self.kind.removeprefix('Transformer ')} ({self.hub.architecture})"

    def classifier(self, texts: Sequence[str] = ()) -> Classifier:
        self._require_head("classifier")
        self._request.allow_only(("accept", "classes", "card", "revision"), "a Hugging Face model")
        if not len(self.card.vocabulary):
            raise NoSymbols(
                "Pick the words that texts are to be made of, with --symbols good,bad,not or with "
                "--vocab FILE."
            )
        network, tokenizer, origin, _ = self._with_classes
        return TextClassifier(network, tokenizer, self.card, origin, self)

    def sentence_classifier(self, device: str = "cpu") -> SentenceClassifier:
        self._require_head("sentence classifier")
        self._request.allow_only(("classes", "revision"), "a Hugging Face model")
        if self._request.vocabulary is not None:
            raise InputError(
                "A Hugging Face model has its own tokenizer, so it takes no vocabulary."
            )
        network, tokenizer, origin, _ = self._with_classes
        return TransformerSentences(network, tokenizer, origin, self.card.classes, device)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        """With the head that it was saved with, if erasure can use that."""
        self._request.allow_only(("revision",), "a Hugging Face encoder")

        def own_class(config: Any) -> str:
            saved = self.hub.architecture
            transformers = import_extra("transformers", "hf", "A Hugging Face model")
            has_head = saved.endswith(tuple(OWN_TASKS)) and hasattr(transformers, saved)
            return saved if has_head else "AutoModel"

        network, tokenizer, origin, missing = self._load("an encoder", own_class)
        has_head = type(network).__name__.endswith(tuple(OWN_TASKS))
        if missing := [key for key in missing if has_head or "pooler" not in key]:
            raise InputError(
                f"{origin.source} lacks weights: {listing(missing, 2)} would be random."
            )
        return TransformerEncoder(network, tokenizer, origin, pooling, torch_device(device))

    def scorer(self, device: str = "cpu") -> Scorer:
        source, place = self.description.source, torch_device(device)
        allowed = ("bos", "language_model", "revision")
        self._request.allow_only(allowed, "a Hugging Face language model")

        def choose_class(config: Any) -> str:
            if getattr(config, "activation_function", None) == "gelu_new":
                config.activation_function = "gelu_pytorch_tanh"  # the same formula, in one kernel
            return f"AutoModelFor{'Masked' if is_masked(config, source) else 'Causal'}LM"

        if self.hub.architecture.endswith("Classification"):
            raise self._refusal("scorer")
        network, tokenizer, origin, missing = self._load("a language model", choose_class)
        if missing:
            raise InputError(
                f"{source} is not a trained language model: {listing(missing, 2)} would be random."
            )
        with quiet_transformers():
            start = self._request.conventions.bos
            return TransformerScorer(network.eval().to(place), tokenizer, origin, start)

    def with_own_tokenizer(self, classes: tuple[str, ...] | None) -> "TransformerModel":
        """The same loaded weights, without the symbols that were picked for a classifier."""
        network, tokenizer, origin, _ = self._with_classes
        card = replace(self.card, classes=classes)
        model = TransformerModel(HubModel.in_memory(network, tokenizer), card, Request(), origin)
        model.description = replace(model.description, source=origin.source)
        return model

    def _require_head(self, capability: Capability) -> None:
        """A configuration that names no architecture may still have a classifier's weights."""
        if self.kind.endswith("language model") or self.hub.live is not None:
            self.require(capability)

    @cached_property
    def _with_classes(self) -> Pretrained:
        loaded = self._load("a text classifier", lambda _: "AutoModelForSequenceClassification")
        if loaded.missing:
            raise InputError(
                f"{loaded.origin.source} is not a trained classifier: {listing(loaded.missing, 2)} "
                "would be random. Give a model that was fine-tuned for sequence classification."
            )
        return loaded._replace(network=loaded.network.eval())

    def _load(self, role: str, choose_class: Any) -> Pretrained:
        loaded = load_pretrained(self.hub, role, choose_class)
        if self.hub.live is None:
            return loaded
        return loaded._replace(origin=replace(self.description, summary=""))


def _kind_of(hub: HubModel) -> str:
    if hub.architecture.endswith("ForSequenceClassification"):
        return "Transformer classifier"
    if hub.architecture.endswith(("LM", "LMHeadModel", "ForPreTraining")):
        with suppress(InputError):
            return f"{'masked' if is_masked(hub.config, hub.name) else 'causal'} language model"
    return "encoder"
