"""Gradients of the user's own module, if it looks its tokens up in an embedding."""

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.words import Floats, Ints, Words
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.tagger import UNANSWERED
from seqaudit.models.compute.tapping import slopes_at
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.formats.calling import Runner
from seqaudit.models.formats.modules.copy import ModuleCopy
from seqaudit.models.formats.modules.sizes import token_tables

_LEAST_PROBABILITY = 1e-12


def module_gradients(copy: ModuleCopy, runner: Runner, card: ModelCard) -> Gradients | None:
    """Only for a module that takes the ids of one whole word, and gives one answer."""
    tables = token_tables(copy.module)
    is_plain = runner.one_hot is None and runner.make_stepper is None and not runner.per_step
    if not is_plain or (runner.batch or 1) > 1 or not tables:
        return None
    if not isinstance(tables[0], nn.Embedding):
        return None
    try:
        gradients = _ModuleGradients(copy, tables[0], runner, card)
        gradients.at_tokens(np.full(runner.length or runner.safe_length, card.symbols.rows[0]))
    except (RuntimeError, IndexError, ValueError):  # it does something that gradients do not allow
        return None
    return gradients


class _ModuleGradients(Gradients):
    def __init__(
        self, copy: ModuleCopy, table: nn.Embedding, runner: Runner, card: ModelCard
    ) -> None:
        self._copy, self._table, self._runner, self._card = copy, table, runner, card
        self._rows = np.array(card.symbols.rows)
        self._framing = card.conventions.framing(card.vocabulary)
        with torch.no_grad(), runner.scope():
            super().__init__(table(copy.placed(self._rows)).float().cpu().numpy())

    def slopes(self, words: Words, weights: Floats) -> Floats:
        """Words go one by one, so that it does not matter which axis is the batch."""
        tokens = map(np.array, self._framing.apply(as_rows(words, self._rows)))
        slopes = np.concatenate(
            list(map(self.at_tokens, tokens, self._card.accepting_last(weights)))
        )
        places = self._framing.places(words.lengths)
        return slopes[places] * (places != UNANSWERED)[:, None]

    def at_tokens(self, ids: Ints, weights: Floats | None = None) -> Floats:
        """With no `weights`, it is the gradient of the last logit."""
        if not len(ids):
            return self.vectors[:0]

        def objective() -> Tensor:
            logits = self._logits(self._copy.scores_with_graph(lambda: self._runner(ids[None])))
            return logits[-1] if weights is None else logits @ torch.from_numpy(weights)

        return slopes_at(self._table, objective).reshape(len(ids), self.vectors.shape[1]).numpy()

    def _logits(self, outputs: Tensor) -> Tensor:
        outputs = outputs.float().cpu().flatten()
        if self._card.conventions.outputs == "logits":
            return nn.functional.pad(outputs, (1, 0)) if len(outputs) == 1 else outputs
        probabilities = torch.cat([1 - outputs, outputs]) if len(outputs) == 1 else outputs
        return probabilities.clamp(min=_LEAST_PROBABILITY).log()
