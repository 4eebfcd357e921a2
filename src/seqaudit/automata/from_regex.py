"""Python regular expressions as automata.

No library makes them, because the construction has to stop at a limit: a pattern of twenty
characters can need millions of states.
"""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.regex_syntax import NOT_REGULAR, Anchor, Choice, Parts, Repeat, parse_regex
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError

MAX_REGEX_STATES = 20_000
MAX_REGEX_NESTING = 100
_MAX_POSITIONS = 100_000
_MAX_WORK = 10_000_000

_TOO_LARGE = f"The regex is too large: the limit is {MAX_REGEX_STATES:,} automaton states."
_TOO_DEEP = f"The regex nests groups more than {MAX_REGEX_NESTING} deep."


def automaton_from_regex(pattern: str, alphabet: Alphabet) -> Automaton:
    """The minimal DFA of the words that match whole. Longer symbols are joined by spaces."""
    nfa = _Nfa(set("".join(alphabet.symbols) + alphabet.separator))
    entry = nfa.new_node()
    try:
        final = nfa.add_sequence(parse_regex(pattern, nfa.characters), entry, 0, (True, True))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    return _determinize(nfa, entry, final, alphabet).minimized()


class _Nfa:
    """Thompson's construction. Each `add_` method continues from a node and returns its end."""

    def __init__(self, characters: set[str]) -> None:
        self.characters = characters
        self.free_moves: list[list[int]] = []
        self.moves: dict[int, tuple[frozenset[str], int]] = {}
        self._work = 0

    def new_node(self, *sources: int) -> int:
        node = len(self.free_moves)
        if node > _MAX_POSITIONS:
            raise InputError(_TOO_LARGE)
        self.free_moves.append([])
        for source in sources:
            self.free_moves[source].append(node)
        return node

    def add_sequence(self, parts: Parts, node: int, depth: int, edges: tuple[bool, bool]) -> int:
        """`edges` says whether the sequence begins the pattern, and whether it ends it.

        Only there are anchors allowed, since the whole word has to match anyway.
        """
        if depth > 2 * MAX_REGEX_NESTING:
            raise InputError(_TOO_DEEP)
        for index, part in enumerate(parts):
            first, last = edges[0] and index == 0, edges[1] and index == len(parts) - 1
            if isinstance(part, frozenset):
                source, node = self.new_node(node), self.new_node()
                self.moves[source] = (part, node)
            elif isinstance(part, Repeat):
                node = self._add_repeat(part, node, depth + 1)
            elif isinstance(part, Choice) and len(part.options) == 1:
                node = self.add_sequence(part.options[0], node, depth + 1, (first, last))
            elif isinstance(part, Choice):
                ends = [
                    self.add_sequence(option, self.new_node(node), depth + 1, (first, last))
                    for option in part.options
                ]
                node = self.new_node(*ends)
            elif not (first if part is Anchor.START else last):
                raise InputError(NOT_REGULAR)
        return node

    def _add_repeat(self, repeat: Repeat, node: int, depth: int) -> int:
        def once_more(source: int) -> int:
            return self.add_sequence(repeat.body, self.new_node(source), depth, (False, False))

        for _ in range(repeat.least):
            node = once_more(node)
        if repeat.most is None:
            loop = self.new_node(node)
            self.free_moves[once_more(loop)].append(loop)
            return self.new_node(loop)
        exits = [node]
        for _ in range(repeat.most - repeat.least):
            exits.append(once_more(exits[-1]))
        return self.new_node(*exits)

    def closure(self, nodes: list[int]) -> frozenset[int]:
        reached = set(nodes)
        for node in nodes:
            for target in self.free_moves[node]:
                if target not in reached:
                    reached.add(target)
                    nodes.append(target)
        self._work += len(reached)
        if self._work > _MAX_WORK:
            raise InputError(_TOO_LARGE)
        return frozenset(reached)

    def read(self, nodes: frozenset[int], text: str) -> frozenset[int]:
        for character in text:
            moves = (self.moves[node] for node in nodes if node in self.moves)
            nodes = self.closure([target for allowed, target in moves if character in allowed])
        return nodes

    def spelling_alike(self, symbols: tuple[str, ...]) -> list[str]:
        """For each symbol, the first that no character set of the pattern tells from it."""
        sets = {chosen for chosen, _ in self.moves.values()}
        marks = {c: tuple(c in chosen for chosen in sets) for c in self.characters}
        first: dict[object, str] = {}
        return [first.setdefault(tuple(map(marks.get, symbol)), symbol) for symbol in symbols]


def _determinize(nfa: _Nfa, entry: int, final: int, alphabet: Alphabet) -> Automaton:
    stand_ins = nfa.spelling_alike(alphabet.symbols)
    columns = {symbol: column for column, symbol in enumerate(dict.fromkeys(stand_ins))}
    subsets = [nfa.closure([entry])]
    rows: list[list[int]] = []
    # The start is never reused as a later state, because only there no separator comes first.
    numbers: dict[frozenset[int], int] = {}
    for subset in subsets:
        ready = nfa.read(subset, alphabet.separator) if rows else subset
        row = []
        for symbol in columns:
            target = nfa.read(ready, symbol)
            if target not in numbers:
                numbers[target] = len(subsets)
                subsets.append(target)
            row.append(numbers[target])
        rows.append(row)
        if len(subsets) > MAX_REGEX_STATES:
            raise InputError(_TOO_LARGE)
    table = np.array(rows).take([columns[symbol] for symbol in stand_ins], axis=1)
    return Automaton(alphabet, table, np.array([int(final in subset) for subset in subsets]))
