"""Training the three sentence encoders of Adi et al.: CBOW, an auto-encoder and skip-thought."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.words import Ints
from seqaudit.data.corpus import Entry
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.data.vocabulary import special_role
from seqaudit.models.vectors.trained import Kind, TrainedEncoder
from seqaudit.training.batching import even_batches
from seqaudit.training.loop import Loss, Objective, Score, seeded, train
from seqaudit.training.policy import Ending, Policy
from seqaudit.training.seq2seq import UNKNOWN, Seq2Seq, bleu

MOST_WORDS = 50_000
MAX_SIZE = 4096

_FEWEST_USES = 2
_MOST_DECODED = 1000


@dataclass(frozen=True)
class Settings:
    """Attributes:
    hidden: The size of a sentence's vector.
    embedding: That of a word's in a recurrent encoder, if not the same.
    """

    hidden: int = 100
    embedding: int | None = None
    epochs: int = 20
    patience: int = 3
    learning_rate: float | None = None
    batch_size: int = 32
    dropout: float = 0.0
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name in ("hidden", "embedding", "epochs", "patience", "learning_rate", "batch_size"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        if max(self.hidden, self.embedding or 0) > MAX_SIZE:
            raise InputError(f"An encoder's sizes are limited to {MAX_SIZE:,}.")
        if not 0 <= self.dropout < 1 or not 0 <= self.seed < 2**32:
            raise InputError("--dropout must be from 0 to below 1, and --seed from 0 to 2^32 - 1.")


@dataclass(frozen=True)
class Learned:
    """Attributes:
    history: Each epoch's `epoch`, `seconds` and, but for CBOW, `train_loss` and `dev_loss`.
    test: `perplexity`, the same with other sentences' vectors, and an auto-encoder's `bleu`.
    """

    model: TrainedEncoder
    history: list[dict[str, float]]
    ending: Ending
    test: dict[str, float] = field(default_factory=dict)


def learn(
    kind: Kind, entries: Sequence[Entry], split: Ints, settings: Settings, budget: Budget
) -> Learned:
    """Only sentences of the training split shape the weights."""
    training = [entries[at].sentence.words for at in np.flatnonzero(split == TRAIN).tolist()]
    counts = Counter(word for words in training for word in words if not special_role(word))
    words = [word for word, uses in counts.most_common(MOST_WORDS) if uses >= _FEWEST_USES]
    if len(words) < 2 or not all((split == part).any() for part in (DEV, TEST)):
        raise InputError(f"{len(entries):,} sentences are too few to train an encoder on.")
    if kind == "cbow":
        return _learn_cbow(training, words, settings, budget)
    tokens = ("<eos>", "<unk>", *words)
    rate = settings.learning_rate or 0.05 / settings.hidden**0.5
    stalls = range(1, settings.patience)
    policy = Policy(settings.epochs, settings.patience, rate, stalls, max_gradient_norm=1.0)
    with seeded(settings.seed):
        objective, began = _Decoding(kind, entries, split, tokens, settings), budget.elapsed
        trained = train(objective, policy, settings.device, budget)
    if trained.ending == "diverged":
        raise InputError("Training diverged. Lower --learning-rate.")
    times = accumulate(epoch.seconds for epoch in trained.history)
    history = [
        {
            "epoch": x.number,
            "seconds": began + time,
            "train_loss": x.train_loss,
            "dev_loss": x.dev_loss,
        }
        for x, time in zip(trained.history, times, strict=True)
    ]
    ending = trained.ending or "epochs"
    test = {} if ending == "interrupted" else objective.test()
    return Learned(TrainedEncoder(kind, tokens, trained.best), history, ending, test)


def _learn_cbow(
    sentences: Sequence[Sequence[str]], words: list[str], settings: Settings, budget: Budget
) -> Learned:
    """gensim has its own optimiser and no development loss, so `loop.train` has no part here."""
    gensim = import_extra("gensim", "word2vec", "Training CBOW vectors")
    rate, history = settings.learning_rate or 0.025, []
    ending: Ending = "epochs"
    # Skip-gram vectors: CBOW here names the averaging. One worker makes a seed reproducible.
    model = gensim.models.Word2Vec(
        vector_size=settings.hidden, sg=1, min_count=_FEWEST_USES, workers=1, seed=settings.seed
    )
    model.build_vocab(sentences)
    try:
        for epoch in range(settings.epochs):
            report_progress(f"cbow: epoch {epoch + 1}")
            start, end = (rate * (1 - 0.99 * at / settings.epochs) for at in (epoch, epoch + 1))
            model.train(
                sentences, total_examples=len(sentences), epochs=1, start_alpha=start, end_alpha=end
            )
            history.append({"epoch": epoch + 1, "seconds": budget.elapsed})
            budget.check()
    except (OutOfTime, KeyboardInterrupt) as stop:
        ending = "budget" if isinstance(stop, OutOfTime) else "interrupted"
    tensors = {"embedding.weight": torch.tensor(model.wv[words])}
    return Learned(TrainedEncoder("cbow", tuple(words), tensors), history, ending)


class _Batch(NamedTuple):
    sources: Ints
    targets: Ints
    decoder: int


class _Decoding(Objective[_Batch]):
    """From a sentence's vector, its own words or those of its neighbours."""

    network: Seq2Seq

    def __init__(
        self,
        kind: Kind,
        entries: Sequence[Entry],
        split: Ints,
        tokens: tuple[str, ...],
        settings: Settings,
    ) -> None:
        self._kind, self._batch_size = kind, settings.batch_size
        self.title = f"{kind} of size {settings.hidden}"
        rows = {token: row for row, token in enumerate(tokens) if row}
        self._codes = [
            torch.tensor([rows.get(w, UNKNOWN) for w in e.sentence.words]) for e in entries
        ]
        self._lengths = np.array(list(map(len, self._codes)))
        self._rng = np.random.default_rng(settings.seed)
        self._offsets = (0,) if kind == "autoencoder" else (1, -1)
        self._sources = {
            part: [_sources(entries, split, part, offset) for offset in self._offsets]
            for part in (TRAIN, DEV, TEST)
        }
        if not all(len(each) for part in self._sources.values() for each in part):
            raise InputError(
                "Skip-thought needs running text, and too few sentences have a neighbour."
            )
        sizes = settings.embedding or settings.hidden, settings.hidden
        self.network = Seq2Seq(len(tokens), *sizes, len(self._offsets), settings.dropout)

    def batches(self, part: int = TRAIN) -> list[_Batch]:
        """In random order, each with targets of like length."""
        batches = []
        for decoder, sources in enumerate(self._sources[part]):
            offset = self._offsets[decoder]
            lengths = self._lengths[sources + offset] * self._rng.uniform(0.7, 1.3, len(sources))
            for rows in even_batches(sources[np.argsort(lengths)], self._batch_size):
                batches.append(_Batch(rows, rows + offset, decoder))
        return [batches[at] for at in self._rng.permutation(len(batches))]

    def loss(self, batch: _Batch) -> Loss:
        sources, targets = ([self._codes[at] for at in rows] for rows in batch[:2])
        total, words = self.network.loss(sources, targets, batch.decoder)
        return Loss(total / words, words)

    def dev_score(self) -> Score:
        return Score.of(map(self.loss, self.batches(DEV)))

    def _mismatched(self, batch: _Batch) -> _Batch:
        others = self._rng.choice(self._sources[TEST][batch.decoder], len(batch.sources))
        return batch._replace(sources=others)

    def _perplexity(self, batches: Iterable[_Batch]) -> float:
        return math.exp(min(Score.of(map(self.loss, batches)).loss, 700))

    @torch.no_grad()
    def test(self) -> dict[str, float]:
        found = {
            "perplexity": self._perplexity(self.batches(TEST)),
            "mismatched_perplexity": self._perplexity(map(self._mismatched, self.batches(TEST))),
        }
        if self._kind == "autoencoder":
            sources = [self._codes[at] for at in self._sources[TEST][0][:_MOST_DECODED]]
            outputs = self.network.decoded(sources, max(map(len, sources)) + 5)
            # Putting out the unknown token does not count as getting a word right.
            right = [[-1 if x == UNKNOWN else x for x in source.tolist()] for source in sources]
            found["bleu"] = bleu(outputs, right)
        return found


def _sources(entries: Sequence[Entry], split: Ints, part: int, offset: int) -> Ints:
    """The sentences of a split whose neighbour at `offset` is at hand, and is not held out."""

    def has_neighbour(at: int) -> bool:
        if not 0 <= at + offset < len(entries) or (part == TRAIN and split[at + offset] != TRAIN):
            return False
        own, other = entries[at], entries[at + offset]
        return own.source == other.source and other.sentence.row == (own.sentence.row or 0) + offset

    return np.fromiter(filter(has_neighbour, np.flatnonzero(split == part).tolist()), np.int64)
