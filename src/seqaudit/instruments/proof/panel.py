"""Words on which to tell whether a repair without a proof did any good."""

from dataclasses import dataclass

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.sampling import LanguageSampler, uniform_words
from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, Reference
from seqaudit.instruments.extraction.variation import edited, pick
from seqaudit.instruments.proof.outcome import Agreement, Errors, Group

_TYPICAL_LENGTH = 30  # where there are no examples
_LONG_FACTOR = 4


class WordDraw:
    """Draws words of the domain: of each class, like the examples, near those, and uniform."""

    def __init__(self, reference: Reference, domain: Domain, examples: Words, symbols: int) -> None:
        self.reference, self.domain, self.examples = reference, domain, examples
        self._symbols = symbols
        usual = int(np.quantile(examples.lengths, 0.9)) if len(examples) else _TYPICAL_LENGTH
        self.typical_length = domain.cap(min(max(usual, 8), 200))
        self._longest = domain.cap(_LONG_FACTOR * self.typical_length)
        machines = [_drawable(each, self._longest) for each in (reference, domain.within)]
        self._samplers = [
            LanguageSampler(automaton, label, self._longest, by_branch=by_branch)
            for automaton in filter(None, machines)
            for label in range(min(len(automaton.labels), 8))
            for by_branch in (False, True)
        ]

    def typical(self, count: int, rng: np.random.Generator) -> Words:
        return self._between(
            0, self.typical_length, pick(self.examples, count // 3, rng), count, rng
        )

    def long(self, count: int, rng: np.random.Generator) -> Words:
        return self._between(self.typical_length + 1, self._longest, Words.of([]), count, rng)

    def _between(
        self, shortest: int, longest: int, given: Words, count: int, rng: np.random.Generator
    ) -> Words:
        if shortest > longest:
            return given

        def lengths(number: int) -> Ints:
            return rng.integers(shortest, longest + 1, number)

        share = count // (2 * len(self._samplers) or 1) + 1
        words = Words.stack([given, *(s.draw_near(lengths(share), rng) for s in self._samplers)])
        near = edited(pick(words, count // 2, rng), self._symbols, rng) if len(words) else words
        uniform = uniform_words(
            self._symbols, lengths(max(count // 8, count - 2 * len(words))), rng
        )
        words = Words.stack([words, near, uniform])
        return self.domain.restrict(words[(shortest <= words.lengths) & (words.lengths <= longest)])


@dataclass(frozen=True, eq=False)
class Panel:
    """Groups of words with the classes that they should get. Tuning makes its own draws."""

    groups: dict[Group, tuple[Words, Ints]]

    @classmethod
    def drawn(cls, draw: WordDraw, rng: np.random.Generator) -> "Panel":
        groups: dict[Group, Words] = {
            "examples": draw.examples[:20_000],
            "typical": draw.typical(3_000, rng).distinct(),
            "long": draw.long(500, rng).distinct(),
        }
        return cls({k: (v, draw.reference.classify(v)) for k, v in groups.items() if len(v)})

    def errors(self, oracle: Oracle) -> Ints:
        """For each group, on how many words the model is wrong."""
        wrong = [oracle.ask(words).labels != classes for words, classes in self.groups.values()]
        return np.array([each.sum() for each in wrong], np.int64)

    def compare(self, before: Ints, after: Ints) -> list[Agreement]:
        def errors(wrong: int, total: int) -> Errors:
            return Errors(wrong=wrong, interval=Share.counted(total - wrong, total).interval)

        rows = zip(self.groups.items(), before.tolist(), after.tolist(), strict=True)
        return [
            Agreement(
                group=name,
                words=len(words),
                lengths=(words.lengths.min(), words.longest),
                majority=np.unique(classes, return_counts=True)[1].max() / len(words),
                before=errors(old, len(words)),
                after=errors(new, len(words)),
            )
            for (name, (words, classes)), old, new in rows
        ]


def _drawable(reference: Reference | None, longest: int) -> Automaton | None:
    if reference is None:
        return None
    machine = reference.machine
    if not isinstance(machine, CounterMachine):
        return reference.automaton
    try:
        return machine.unrolled(min(longest, int(2_000 ** (1 / max(1, machine.counters))) // 2))
    except InputError:  # too many states
        return None
