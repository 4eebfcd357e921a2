"""Tuning any `TunableClassifier`."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.words import Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tuning import Tuning
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.tunable import TunableClassifier

_TRIAL_LENGTHS = (3, 12, 12, 40)
_SAME = 1e-3  # of the logits' size


class TokenTuning(Tuning):
    def __init__(self, model: TunableClassifier) -> None:
        self._model, self._stored = model, model.tensors
        self._rows = np.array(model.vocabulary.rows, np.int64)
        trainable = {name: self._stored[name] for name in model.trainable_tensors()}
        self._ties = _ties(trainable)
        with torch.inference_mode(False):
            self.parameters = {
                name: tensor.detach().to(torch.float32, copy=True).requires_grad_()
                for name, tensor in trainable.items()
                if name not in self._ties
            }
            self.parameters = {name: self.parameters[name] for name in self._in_use()}

    def logits(self, words: Words) -> Tensor:
        return self.logits_of_rows(as_rows(words, self._rows))

    def logits_of_rows(self, rows: Words) -> Tensor:
        if not len(rows):
            return torch.zeros(0, len(self._model.labels))
        return self._model.tracked_logits(self._tensors(), rows)

    def classifier(self) -> TunableClassifier:
        return self._model.with_tensors(self._tensors())

    def _tensors(self) -> dict[str, Tensor]:
        tensors = self._stored | self.parameters
        return tensors | {name: tensors[first] for name, first in self._ties.items()}

    @torch.enable_grad()
    def _in_use(self) -> list[str]:
        """The parameters that the logits depend on. The trial also shows that these are right."""
        words, source = self._trial_words(), self._model.description.source
        advice = "Train it on the faults in your own code."
        if not self.parameters:
            raise InputError(f"{source} cannot be tuned, since it has no trainable weights.")
        try:
            logits = self.logits(words)
            slopes = torch.autograd.grad(
                logits.sum(), [*self.parameters.values()], allow_unused=True
            )
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(
                f"{source} cannot be tuned, since gradients do not pass through it "
                f"({first_line(error):.200}). {advice}"
            ) from error
        ours, theirs = logits.detach(), torch.from_numpy(self._model.scores(words))
        difference = (ours.log_softmax(1) - theirs.log_softmax(1)).abs().max()
        if not difference <= _SAME * (1 + theirs.abs().max()):
            raise InputError(
                f"{source} cannot be tuned, since it gives other logits when gradients are kept. "
                f"{advice}"
            )
        return [name for name, x in zip(self.parameters, slopes, strict=True) if x is not None]

    def _trial_words(self) -> Words:
        """Of the lengths that the model takes, if it takes any."""
        rng = np.random.default_rng(0)
        words = [rng.integers(len(self._rows), size=size).tolist() for size in _TRIAL_LENGTHS]
        return Words.of([word for word in words if self._is_readable(word)] or words)

    def _is_readable(self, word: list[int]) -> bool:
        try:
            self._model.scores(Words.of([word]))
        except InputError:
            return False
        return True


def _ties(tensors: Mapping[str, Tensor]) -> dict[str, str]:
    """Each matrix that equals an earlier one, with that one's name. A class may share the two."""
    ties: dict[str, str] = {}
    firsts: list[str] = []
    for name, tensor in tensors.items():
        if tensor.ndim < 2 or not tensor.any():
            continue
        if first := next((each for each in firsts if torch.equal(tensors[each], tensor)), None):
            ties[name] = first
        else:
            firsts.append(name)
    return ties


def where_readable(model: Classifier, words: Words, logits_of: Callable[[Words], Tensor]) -> Tensor:
    """Zeros for the empty word if the model cannot read it, and `logits_of` all others."""
    readable = (words.lengths > 0) | model.reads_empty_word
    logits = torch.zeros(len(words), len(model.labels))
    if readable.any():
        logits[torch.from_numpy(readable)] = logits_of(words[readable])
    return logits
