"""Training the three sentence encoders of Adi et al.: CBOW, an auto-encoder and skip-thought."""

import copy
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.words import Ints
from seqaudit.data.corpus import Entry
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.data.vocabulary import special_role
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.vectors.trained import Kind, TrainedEncoder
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
    ending: `epochs`, `patience`, `budget` or `interrupted`.
    test: `perplexity`, the same with other sentences' vectors, and an auto-encoder's `bleu`.
    """

    model: TrainedEncoder
    history: list[dict[str, float]]
    ending: str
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
    with torch.random.fork_rng([]), torch.enable_grad():
        torch.manual_seed(settings.seed)
        return _Trainer(kind, entries, split, ("<eos>", "<unk>", *words), settings).run(budget)


def _learn_cbow(
    sentences: Sequence[Sequence[str]], words: list[str], settings: Settings, budget: Budget
) -> Learned:
    gensim = import_extra("gensim", "word2vec", "Training CBOW vectors")
    rate, history, ending = settings.learning_rate or 0.025, [], "epochs"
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


class _Trainer:
    def __init__(
        self,
        kind: Kind,
        entries: Sequence[Entry],
        split: Ints,
        tokens: tuple[str, ...],
        settings: Settings,
    ) -> None:
        self._kind, self._tokens, self._settings = kind, tokens, settings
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
        self._network = Seq2Seq(len(tokens), *sizes, len(self._offsets), settings.dropout)
        self._network.to(torch_device(settings.device))

    def run(self, budget: Budget) -> Learned:
        settings, network = self._settings, self._network
        rate = settings.learning_rate or 0.05 / settings.hidden**0.5
        optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
        history: list[dict[str, float]] = []
        least, best, stalled, ending = math.inf, None, 0, "epochs"
        try:
            for epoch in range(1, settings.epochs + 1):
                report_progress(f"{self._kind} of size {settings.hidden}: epoch {epoch}")
                losses = {"train_loss": self._epoch(optimiser, budget), "dev_loss": self._loss(DEV)}
                if not math.isfinite(sum(losses.values())):
                    raise InputError("Training diverged. Lower --learning-rate.")
                history.append({"epoch": epoch, "seconds": budget.elapsed, **losses})
                if losses["dev_loss"] < least:
                    least, best, stalled = (
                        losses["dev_loss"],
                        copy.deepcopy(network.state_dict()),
                        0,
                    )
                    continue
                optimiser.param_groups[0]["lr"] /= 2
                if (stalled := stalled + 1) >= settings.patience:
                    ending = "patience"
                    break
        except (OutOfTime, KeyboardInterrupt) as stop:
            ending = "budget" if isinstance(stop, OutOfTime) else "interrupted"
        network.load_state_dict(best or network.state_dict())
        tensors = {name: x.detach().cpu().clone() for name, x in network.state_dict().items()}
        model = TrainedEncoder(self._kind, self._tokens, tensors)
        return Learned(model, history, ending, {} if ending == "interrupted" else self._test())

    def _epoch(self, optimiser: Any, budget: Budget) -> float:
        self._network.train()
        total, count = 0.0, 0
        for sources, targets, decoder in self._batches(TRAIN):
            budget.check()
            loss, words = self._network.loss(sources, targets, decoder)
            optimiser.zero_grad()
            (loss / words).backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            optimiser.step()
            total, count = total + loss.item(), count + words
        return total / count

    @torch.no_grad()
    def _loss(self, part: int, mismatched: bool = False) -> float:
        self._network.eval()
        total, count = 0.0, 0
        for sources, targets, decoder in self._batches(part):
            if mismatched:
                others = self._rng.choice(self._sources[part][decoder], len(sources))
                sources = [self._codes[at] for at in others]
            loss, words = self._network.loss(sources, targets, decoder)
            total, count = total + loss.item(), count + words
        return total / count

    def _test(self) -> dict[str, float]:
        found = {
            "perplexity": math.exp(min(self._loss(TEST), 700)),
            "mismatched_perplexity": math.exp(min(self._loss(TEST, mismatched=True), 700)),
        }
        if self._kind == "autoencoder":
            sources = [self._codes[at] for at in self._sources[TEST][0][:_MOST_DECODED]]
            outputs = self._network.decoded(sources, max(map(len, sources)) + 5)
            # Putting out the unknown token does not count as getting a word right.
            right = [[-1 if x == UNKNOWN else x for x in source.tolist()] for source in sources]
            found["bleu"] = bleu(outputs, right)
        return found

    def _batches(self, part: int) -> Iterator[tuple[list[torch.Tensor], list[torch.Tensor], int]]:
        """In random order, each with targets of like length."""
        batches = []
        for decoder, sources in enumerate(self._sources[part]):
            lengths = self._lengths[sources + self._offsets[decoder]]
            ordered = sources[np.argsort(lengths * self._rng.uniform(0.7, 1.3, len(sources)))]
            count = -(-len(ordered) // self._settings.batch_size)
            batches += [(batch, decoder) for batch in np.array_split(ordered, count)]
        for batch, decoder in (batches[at] for at in self._rng.permutation(len(batches))):
            targets = batch + self._offsets[decoder]
            yield [self._codes[at] for at in batch], [self._codes[at] for at in targets], decoder


def _sources(entries: Sequence[Entry], split: Ints, part: int, offset: int) -> Ints:
    """The sentences of a split whose neighbour at `offset` is at hand, and is not held out."""

    def has_neighbour(at: int) -> bool:
        if not 0 <= at + offset < len(entries) or (part == TRAIN and split[at + offset] != TRAIN):
            return False
        own, other = entries[at], entries[at + offset]
        return own.source == other.source and other.sentence.row == (own.sentence.row or 0) + offset

    return np.fromiter(filter(has_neighbour, np.flatnonzero(split == part).tolist()), np.int64)
