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
_SPLICED_SHARE = 0.9
_ALIKE_SHARE = 0.9
_STIRRED_SHARES = (0.0, 0.0, 0.1, 0.2)  # of a word's symbols
_FROM_ALPHABET = 0.3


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
        not_run: How many examples the model was not asked about.
        is_short: Whether time ran out before all the words that were wanted had an answer.
    """

    learned: Answered
    examples: int
    held_back: Answered
    origin: str
    not_run: int = 0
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
    asker, seconds, clock = Asker(oracle), share * oracle.budget.left, Budget()
    held_back = asker.ask(held, _HELD_BACK_SHARE * seconds)
    real = asker.ask(shown, seconds - clock.elapsed)
    not_run = len(examples) - len(held_back) - len(real)

    made = Words.of([])
    if len(real) == len(shown):
        with suppress(OutOfTime):
            made = _made_up(oracle, source, domain, real, examples, wanted - len(shown), rng)
    if not cut:
        cut = min(int(_HELD_BACK_SHARE * len(made)), _MOST_HELD_BACK)
        held_back = asker.ask(made[:cut], _HELD_BACK_SHARE * seconds)
        made, origin = made[cut:], "variations of the examples" if len(seeds) else "random words"
    invented = asker.ask(made, seconds - clock.elapsed)
    width = len(oracle.model.labels)
    return Lessons(
        learned=Answered.joined([real, invented], width),
        examples=len(real),
        held_back=Answered.joined([held_back], width),
        origin=origin,
        not_run=not_run,
        is_short=len(real) + len(invented) < len(shown) + len(made),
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
    oracle: Oracle,
    source: WordSource,
    domain: Domain,
    real: Answered,
    examples: Words,
    count: int,
    rng: np.random.Generator,
) -> Words:
    """Mostly splices, which are the most like real words. None is an example."""
    words = Words.of([])
    for _ in range(_MOST_DRAWS):
        if (missing := count - len(words)) <= count // 10:
            break
        splices = int(_SPLICED_SHARE * missing) if len(real) >= 20 else 0
        drawn = [words, source.natural(missing - splices)]
        if splices:
            varied = _stirred(_splices(real, splices, rng), oracle.symbols, rng)
            drawn.append(domain.restrict(varied))
        words = _readable(oracle, Words.stack(drawn).distinct())
        words = words[~among(words.hashes(), examples.hashes())]
    return words[rng.permutation(len(words))]


def _splices(real: Answered, count: int, rng: np.random.Generator) -> Words:
    """Most are of two words that get the same answer: real words are seldom half and half."""
    alike = int(_ALIKE_SHARE * count)
    parts = [spliced(real.words, count - alike, rng)]
    for label in np.unique(real.answers):
        words = real.words[real.answers == label]
        parts.append(spliced(words, alike * len(words) // len(real), rng))
    return Words.stack(parts)


def _stirred(words: Words, symbols: int, rng: np.random.Generator) -> Words:
    """With some symbols replaced, most of them by one from elsewhere in the words.

    Splices alone repeat the examples' own stretches so often that a surrogate learns them by heart.
    """
    flat = words.flat()
    shares = rng.choice(_STIRRED_SHARES, len(words)).repeat(words.lengths)
    any_symbols = rng.integers(symbols, size=len(flat))
    others = np.where(rng.random(len(flat)) < _FROM_ALPHABET, any_symbols, rng.permutation(flat))
    return Words.packed(np.where(rng.random(len(flat)) < shares, others, flat), words.lengths)
