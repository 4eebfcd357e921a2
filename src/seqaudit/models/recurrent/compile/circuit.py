"""A machine as a circuit of threshold units, before any cell is chosen.

The state is held in bits. Bit 0 is on before the first symbol. After it comes one bit for each
*move*: a class of symbols, read under a zero pattern, that led into a state (Minsky, 1967). Last
come two bits for each counter, which say that it is positive and that it is negative.
"""

from dataclasses import dataclass

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats

MAX_BITS = 2_048
_LOGIT = 8.0


@dataclass(frozen=True, eq=False)
class Circuit:
    """Bit i is next on if `from_bits[i] @ bits + from_symbol[i, symbol]` is 1/2, not -1/2 or less.

    The rows of the sign bits are left at zero, since each cell reads its counters in its own way.

    Attributes:
        head: Pairs of weight and bias that turn bits into logits, with ReLU between them.
    """

    from_bits: Floats
    from_symbol: Floats
    head: list[tuple[Floats, Floats]]
    counters: int

    @property
    def bits(self) -> int:
        return len(self.from_bits)

    def sign_bit(self, counter: int, sign: int) -> int:
        positive = self.bits - 2 * (self.counters - counter)
        return positive + 1 if sign < 0 else positive


def circuit_of(machine: CounterMachine) -> Circuit:
    moves = _moves(machine)
    counters, bits = machine.counters, 1 + len(moves) + 2 * machine.counters
    if bits > MAX_BITS:
        raise InputError(f"The machine would take {bits:,} units. The limit is {MAX_BITS:,}.")
    in_state = np.zeros((machine.size, bits))
    in_state[[machine.start, *(target for _, _, target in moves)], range(1 + len(moves))] = 1
    nonzero = np.zeros((counters, bits))
    nonzero[:, bits - 2 * counters :] = np.eye(counters).repeat(2, 1)

    def test(states: np.ndarray, pattern: int | None) -> tuple[Floats, float]:
        """A sum that is 1 in one of the states under the pattern, and otherwise 0 or less."""
        if pattern is None:
            return in_state[states].sum(0), 0.0
        wanted = 1 - (pattern >> np.arange(counters) & 1)
        return in_state[states].sum(0) + (2 * wanted - 1) @ nonzero, -float(wanted.sum())

    from_bits, from_symbol = np.zeros((bits, bits)), np.zeros((bits, len(machine.alphabet)))
    from_symbol[0] = -0.5
    for bit, (symbol, pattern, target) in enumerate(moves, 1):
        from_bits[bit], bias = test(machine.transitions[:, pattern or 0, symbol] == target, pattern)
        from_symbol[bit] = (machine.symbol_classes == symbol) + bias - 1.5

    classes = max(2, len(machine.labels))
    cases = [(label, pattern) for label in range(classes) for pattern in range(2**counters)]
    tests = [test(machine.outputs[:, pattern] == label, pattern) for label, pattern in cases]
    weight, biases = (np.array(part) for part in zip(*tests, strict=True))
    head = [(_LOGIT * weight, _LOGIT * biases)]
    if counters:
        head.append((np.eye(classes).repeat(2**counters, 1), np.zeros(classes)))
    return Circuit(from_bits, from_symbol, head, counters)


def _moves(machine: CounterMachine) -> list[tuple[int, int | None, int]]:
    """Symbol, zero pattern and target. The pattern is None if the symbol never tests it."""
    moves: list[tuple[int, int | None, int]] = []
    for symbol in np.unique(machine.symbol_classes).tolist():
        targets = machine.transitions[:, :, symbol]
        patterns = [None] if (targets == targets[:, :1]).all() else range(targets.shape[1])
        moves += [(symbol, p, t) for p in patterns for t in np.unique(targets[:, p or 0]).tolist()]
    return moves
