"""The words that a surrogate is learned from and those it is measured on, with their logits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.words import Bools, Floats, Ints, Words, among
from seqaudit.instruments.extraction.learning.word_source import WordSource
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.extraction.variation import spliced
from seqaudit.instruments.rows import widened

_HOLD_BACK_FROM = 150  # distinct examples
_HELD_BACK_SHARE = 0.2
_MOST_HELD_BACK = 2_000
_FIRST_BATCH, _LARGEST_BATCH = 8, 2_048  # words
_MOST_DRAWS = 4
_SPLICED_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Answered:
    """Words, with the logits that `Oracle.logits` gives for each."""

    words: Words
    logits: Floats

    @classmethod
    def joined(cls, parts: Sequence["Answered"], width: int) -> "Answered":
        logits = [np.zeros((0, width), np.float32), *(widened(x.logits, width) for x in parts)]
        return cls(Words.stack(part.words for part in parts), np.concatenate(logits))

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, which: Ints | Bools | slice) -> "Answered":
        return Answered(self.words[which], self.logits[which])

    @property
    def answers(self) -> Ints:
        return self.logits.argmax(1)


@dataclass(frozen=True, eq=False)
class Lessons:
    """Distinct words of the domain. There may be none, if the model is too slow for the budget.

    Attributes:
        learned: First the examples, and then made-up words in a random order.
        examples: How many of `learned` are examples.
        held_back: None of these is in `learned`, and no held-back example was spliced.
        origin: Where the held-back words came from.
        is_short: Whether time ran out before all the words that were wanted had an answer.
    """

    learned: Answered
    examples: int
    held_back: Answered
    origin: str
    is_short: bool = False
    interrupted: bool = False


def draw_lessons(
    oracle: Oracle,
    domain: Domain,
    examples: Words,
    rng: np.random.Generator,
    *,
    share: float = 0.35,
    most_words: int = 24_000,
    most_symbols: int = 500_000,
) -> Lessons:
    """Ask about as many words as the limits allow, in `share` of the time that is left."""
    report_progress("asking the model about words to learn from")
    examples = _readable(oracle, examples.distinct())
    examples = examples[rng.permutation(len(examples))]
    cut = min(int(_HELD_BACK_SHARE * len(examples)), _MOST_HELD_BACK)
    cut = cut if len(examples) >= _HOLD_BACK_FROM else 0
    held, seeds, origin = examples[:cut], examples[cut:], "held-back examples"
    source = WordSource(oracle.symbols, domain, seeds, rng)
    wanted = min(most_words, max(200, most_symbols // source.mean_length))
    shown = seeds[: wanted * 2 // 3]
    made = Words.of([])
    with suppress(OutOfTime):
        made = _made_up(source, domain, examples, wanted - len(shown), rng)
    made = _readable(oracle, made)
    if not cut:
        cut = min(int(_HELD_BACK_SHARE * len(made)), _MOST_HELD_BACK)
        held, made = made[:cut], made[cut:]
        origin = "variations of the examples" if len(examples) else "random words"

    asker, seconds = Asker(oracle), share * oracle.budget.left
    clock = Budget()
    held_back = asker.ask(held, _HELD_BACK_SHARE * seconds)
    learned = asker.ask(Words.stack([shown, made]), seconds - clock.elapsed)
    return Lessons(
        learned=learned,
        examples=min(len(shown), len(learned)),
        held_back=Answered.joined([held_back], learned.logits.shape[1]),
        origin=origin,
        is_short=len(learned) < len(shown) + len(made),
        interrupted=asker.interrupted,
    )


class Asker:
    """Asks about words in order, and keeps the answers so far when time or patience runs out."""

    def __init__(self, oracle: Oracle) -> None:
        self.interrupted = False
        self._oracle = oracle

    def ask(self, words: Words, seconds: float) -> Answered:
        oracle, clock = self._oracle, Budget()
        parts: list[Answered] = []
        done, size = 0, _FIRST_BATCH
        try:
            while done < len(words) and size > 0 and not self.interrupted:
                batch = words[done : done + size]
                parts.append(Answered(batch, oracle.logits(batch)))
                done += len(batch)
                affordable = done * (seconds - clock.elapsed) / clock.elapsed
                size = int(min(2 * size, _LARGEST_BATCH, affordable))
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            self.interrupted = True
        return Answered.joined(parts, len(oracle.model.labels))


def _readable(oracle: Oracle, words: Words) -> Words:
    return words[(words.lengths > 0) | oracle.model.reads_empty_word]


def _made_up(
    source: WordSource, domain: Domain, examples: Words, count: int, rng: np.random.Generator
) -> Words:
    """Mostly splices, which are the most like real words. None is an example."""
    words = Words.of([])
    for _ in range(_MOST_DRAWS):
        if (missing := count - len(words)) <= count // 10:
            break
        splices = int(_SPLICED_SHARE * missing) if len(source.seeds) >= 20 else 0
        drawn = [words, source.natural(missing - splices)]
        if splices:
            drawn.append(domain.restrict(spliced(source.seeds, splices, rng)))
        words = Words.stack(drawn).distinct()
        words = words[~among(words.hashes(), examples.hashes())]
    return words[rng.permutation(len(words))]
