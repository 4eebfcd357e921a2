"""The ordinary loss: the answer after every prefix of some words."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.reference import Domain, Reference
from seqaudit.instruments.proof.feed import fed_words
from seqaudit.instruments.proof.tuning.smooth import SmoothNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_WANTED_LEAD = 3.0


@dataclass(frozen=True, eq=False)
class Lesson:
    """Words with the class of each prefix, or a negative number where there is nothing to learn."""

    words: Words
    classes: Ints

    @classmethod
    def of(
        cls, model: RecurrentClassifier, words: Words, reference: Reference, domain: Domain
    ) -> "Lesson":
        if model.weights.framing.limit is None:
            classes = reference.classify_prefixes(words)
            return cls(words, np.where(domain.contains_prefixes(words), classes, -1))
        # The beginning of a padded word is no padded word, so only the whole is judged.
        fed = fed_words(model, words)
        classes = np.full(fed.lengths.sum() + len(fed), -1)
        wanted = np.where(domain.contains(words), reference.classify(words), -1)
        classes[fed.prefix_starts() + fed.lengths] = wanted
        return cls(fed, classes)

    def loss(self, network: SmoothNetwork, offsets: Tensor) -> Tensor:
        """Prefixes that are already right by a good margin cost nothing, and so move nothing."""
        order, columns = self.words.columns()
        firsts = self.words.prefix_starts()[order]
        states, slots = [network.start().expand(1, len(order), -1)], [firsts]
        for length, symbols in enumerate(columns, 1):
            states.append(network.step(states[-1][:, : len(symbols)], network.tensor(symbols)))
            slots.append(firsts[: len(symbols)] + length)
        classes = network.tensor(self.classes[np.concatenate(slots)])
        known = classes >= 0
        leads = network.leads(torch.cat(states, 1)[:, known], classes[known], offsets)
        return (_WANTED_LEAD - leads).relu().sum() / max(1, len(leads))
