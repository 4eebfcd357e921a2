"""Anything that can be run on token ids and answers at each step, as a tagger."""

from dataclasses import replace
from typing import Self

from seqaudit.core.words import Floats, Words
from seqaudit.models.blackbox.runnable import run_tokens
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.conventions.assumptions import card_assumptions, guesses
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.token_tagger import TokenTagger
from seqaudit.models.formats.calling import Runner, as_logits


class RunnableTagger(TokenTagger):
    """Only its weights could show that it never looks ahead: no trial of some words can."""

    def __init__(
        self,
        runner: Runner,
        card: ModelCard,
        origin: Description,
        outputs: int,
        twin: TokenTagger | None = None,
    ) -> None:
        """`twin` has the same weights in seqaudit's own layers. It searches, and this confirms."""
        super().__init__(card, outputs)
        self.takes_numbers = runner.numbers is not None
        self.looks_ahead = twin is None or twin.looks_ahead
        self._runner, self._origin, self._outputs, self._twin = runner, origin, outputs, twin
        notes = card_assumptions(card, outputs, runs_itself=True)
        self.description = origin.assuming(*notes).doubting(*guesses(card))

    def with_card(self, card: ModelCard) -> Self:
        twin = self._twin
        twin = twin and twin.with_card(replace(twin.card, vocabulary=card.vocabulary))
        return type(self)(self._runner, card, self._origin, self._outputs, twin)

    def stepper(self, device: str = "cpu") -> Stepper:
        if self._twin is None or self.looks_ahead:
            return super().stepper(device)
        return self._twin.stepper(device)

    def token_scores(self, tokens: Words) -> Floats:
        source = self._origin.source
        outputs = run_tokens(self._runner, self.card, tokens, source, each_step=True)
        return self.card.accepting_last(as_logits(outputs, self.card, source))
