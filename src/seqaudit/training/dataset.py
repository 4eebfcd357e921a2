"""Words to learn from, split into training, development and test parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Ints, Words
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.conventions.card import Task

END_TOKEN = "<eos>"
UNFINISHED = 1  # marks a word that was cut short, so that its end teaches nothing
HELD_OUT_SHARE = 0.1  # for development, and as much again for the test


@dataclass(frozen=True, eq=False)
class Part:
    """Attributes:
    labels: A class number for each word. For a language model 0, or `UNFINISHED`.
    prefix_labels: One for every prefix, laid out as `Words.prefix_starts` says, to train on too.
    """

    words: Words
    labels: Ints
    prefix_labels: Ints | None = None

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Attributes:
    vocabulary: The tokens to embed. Words are numbered by its alphabet.
    dev: Decides when to stop, and which epoch's weights to keep.
    test: Plays no part in training.
    classes: A name for each class number. None where they are plain verdicts, or unused.
    """

    task: Task
    vocabulary: Vocabulary
    train: Part
    dev: Part
    test: Part
    classes: tuple[str, ...] | None = None

    @classmethod
    def of(
        cls,
        symbols: Alphabet | Vocabulary,
        words: Words,
        labels: Ints | None,
        rng: np.random.Generator,
        *,
        classes: Sequence[str] | None = None,
        never_held_out: Bools | None = None,
        cut_at: int | None = None,
        given: Ints | None = None,
    ) -> "Dataset":
        """Split words at random. Without labels the task is to model them.

        Labelled words are split class by class, and all copies of a word stay together.

        Args:
            cut_at: The length at which words to be modelled were cut, and did not end.
            given: The data's own part for each word. A part that it lacks is drawn from training.
        """
        vocabulary = symbols if isinstance(symbols, Vocabulary) else Vocabulary(symbols.symbols)
        task: Task = "acceptor" if len(classes or ()) <= 2 else "classifier"
        groups = np.unique(words.hashes(), return_inverse=True)[1]
        if labels is None:
            # How often a word occurs is what a language model learns, so copies are independent.
            task, labels = "language-model", np.where(words.lengths == cut_at, UNFINISHED, 0)
            groups = np.arange(len(words))
            vocabulary = _with_end(vocabulary)
        if given is None:
            places = _places(groups, labels, never_held_out, rng)
        else:
            drawn = _places(groups, labels, given > 0, rng)
            places = np.where(np.isin(drawn, given), given, np.maximum(given, drawn))
        train, dev, test = (Part(words[places == at], labels[places == at]) for at in range(3))
        if not len(dev):
            raise InputError(
                f"There are too few different words ({groups.max(initial=-1) + 1}) to hold some "
                "out for development and testing. Give at least three of a class."
            )
        return cls(task, vocabulary, train, dev, test, tuple(classes) if classes else None)

    def embedding(self, vocabulary: Vocabulary | None) -> "Dataset":
        """The same words, for a network that embeds these tokens. The alphabet must not change."""
        if vocabulary is None:
            return self
        is_modelled = self.task == "language-model"
        return replace(self, vocabulary=_with_end(vocabulary) if is_modelled else vocabulary)

    @property
    def alphabet(self) -> Alphabet:
        return self.vocabulary.alphabet

    @property
    def outputs(self) -> int:
        if self.task == "language-model":
            return len(self.vocabulary)
        return len(self.classes) if self.classes else 2

    @property
    def parts(self) -> dict[str, Part]:
        return {"train": self.train, "dev": self.dev, "test": self.test}


def _with_end(vocabulary: Vocabulary) -> Vocabulary:
    if vocabulary.token_for("eos") is not None:
        return vocabulary
    return replace(vocabulary, tokens=(*vocabulary.tokens, END_TOKEN))


def _places(groups: Ints, labels: Ints, kept: Bools | None, rng: np.random.Generator) -> Ints:
    """For each word 0 (training), 1 (development) or 2 (test)."""
    firsts = np.unique(groups, return_index=True)[1]
    free = np.ones(len(firsts), bool) if kept is None else ~kept[firsts]
    places = np.zeros(len(firsts), np.int64)
    for label in np.unique(labels):
        members = labels[firsts] == label
        movable = rng.permutation(np.flatnonzero(members & free))
        count = min(max(1, round(HELD_OUT_SHARE * members.sum())), len(movable) // 3)
        places[movable[:count]], places[movable[count : 2 * count]] = 1, 2
    return places[groups]
