"""The states of a counter machine whose steps are known, by merging the nodes of a prefix tree.

The steps give each prefix its zero pattern, so what is left to learn is a finite automaton that
reads a pattern with each symbol. This is red-blue merging (Lang, Pearlmutter and Price, 1998).
"""

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.counter_machines.packing import (
    Partial,
    Table,
    completed,
    packed,
)
from seqaudit.instruments.extraction.learning.sample import UNKNOWN

_FIRM_CONFLICT = 12.0  # in weight; a merge this far over its allowance is given up at once
_MOST_WEIGHT = 20.0
_CHANCES = (0.0, 0.3, 0.5, 0.7, 0.5, 0.9)
_MANY_WORDS = 30  # words
_SMALL = 8  # states


class PrefixTree:
    """A node has a label for each zero pattern, and a child for each pattern and symbol class.

    Attributes:
        blank: A machine of one state, with the steps.
        classes: For each symbol, the number of its class. Symbols of a class share their steps.
    """

    def __init__(self, blank: CounterMachine, classes: Ints) -> None:
        self.blank, self.classes = blank, classes
        self.width = int(classes.max()) + 1
        self.children: list[Table] = [{}]
        self.labels: list[Table] = [{}]
        self.sizes = [0]
        self._label_counts = np.zeros(len(blank.labels))

    def add(self, words: Words, prefix_labels: Ints) -> None:
        patterns = self.blank.zeros(self.blank.trace(words)).tolist()
        labels, classes, slot = prefix_labels.tolist(), self.classes.tolist(), 0
        for word in words:
            node = 0
            for symbol in (*word, None):
                self.sizes[node] += 1
                if labels[slot] != UNKNOWN and not self.labels[node]:
                    self.labels[node][patterns[slot]] = labels[slot]
                    self._label_counts[labels[slot]] += 1
                if symbol is not None:
                    key = patterns[slot] * self.width + classes[symbol]
                    node = self.children[node].setdefault(key, len(self.sizes))
                    if node == len(self.sizes):
                        self.children.append({})
                        self.labels.append({})
                        self.sizes.append(0)
                slot += 1

    @property
    def weights(self) -> list[float]:
        """Of each label as evidence: a rare one says more."""
        return np.minimum(
            self._label_counts.max() / (self._label_counts + 1), _MOST_WEIGHT
        ).tolist()


def merge_states(
    tree: PrefixTree, tolerance: float, most: int, budget: Budget, rng: np.random.Generator
) -> CounterMachine | None:
    """The smallest machine found that fits the tree, or None if all take more than `most` states.

    A merge may have `tolerance` times as much evidence against it as for it. One wrong early merge
    spoils a run, so there are several, with more and more chance in their choices.
    """
    best, sizes = None, []
    for chance in _CHANCES[:2] if tolerance else _CHANCES:
        if (partial := _merged(_Graph(tree, tolerance), chance, most, budget, rng)) is not None:
            partial = packed(partial, rng)
            sizes.append(partial.size)
            if best is None or partial.size < best.size:
                best, most = partial, min(most, 3 * partial.size + 4)
        if best is not None and best.size <= _SMALL and sizes.count(best.size) > 1:
            break
    return best and completed(best, tree.blank, tree.classes)


def _merged(
    graph: "_Graph", chance: float, most: int, budget: Budget, rng: np.random.Generator
) -> Partial | None:
    while blues := graph.fringe():
        budget.check()
        sizes = np.array([graph.sizes[graph.children[parent][key]] for parent, key in blues])
        at = int(np.argmax(sizes * rng.lognormal(0, chance, len(blues))))
        evidence = [graph.merge(*blues[at], red, keep=False) for red in graph.reds]
        # A node that many words reach is sometimes made a state although it could be merged.
        # That is safe, because packing can still merge it later.
        waits = sizes[at] > _MANY_WORDS and rng.random() < chance and 2 * len(graph.reds) < most
        if max(evidence) > 0 and not waits:
            graph.merge(*blues[at], graph.reds[int(np.argmax(evidence))], keep=True)
        elif len(graph.reds) == most:
            return None
        else:
            graph.reds.append(graph.children[blues[at][0]][blues[at][1]])
    number = {red: at for at, red in enumerate(graph.reds)}
    moves = [{key: number[node] for key, node in graph.children[red].items()} for red in graph.reds]
    return Partial(moves, [graph.labels[red] for red in graph.reds])


class _Graph:
    def __init__(self, tree: PrefixTree, tolerance: float) -> None:
        self.children = [table.copy() for table in tree.children]
        self.labels = [table.copy() for table in tree.labels]
        self.sizes, self.reds = tree.sizes.copy(), [0]
        self._weights, self._tolerance = tree.weights, tolerance

    def fringe(self) -> list[tuple[int, int]]:
        reds = set(self.reds)
        edges = ((red, key, node) for red in self.reds for key, node in self.children[red].items())
        return [(red, key) for red, key, node in edges if node not in reds]

    def merge(self, parent: int, key: int, red: int, *, keep: bool) -> float:
        """Fold the subtree under an edge into a red node. Gives the evidence, or 0 if it fails."""
        children, labels, weights = self.children, self.labels, self._weights
        blue, children[parent][key] = children[parent][key], red
        added: list[tuple[Table, int]] = []
        pairs, agreed, conflict = [(red, blue)], 0.0, 0.0
        slack = _FIRM_CONFLICT if self._tolerance else 0.0
        for into, node in pairs:
            for pattern, label in labels[node].items():
                if (own := labels[into].get(pattern)) is None:
                    labels[into][pattern] = label
                    added.append((labels[into], pattern))
                elif own == label:
                    agreed += weights[label]
                else:
                    conflict += max(weights[own], weights[label])
            if not keep and conflict > 4 * (self._tolerance * agreed + slack):
                break
            for edge, child in children[node].items():
                if (target := children[into].get(edge)) is None:
                    children[into][edge] = child
                    added.append((children[into], edge))
                else:
                    pairs.append((target, child))
        if keep:
            for into, node in pairs:
                self.sizes[into] += self.sizes[node]
        else:
            children[parent][key] = blue
            for table, entry in added:
                del table[entry]
        return agreed - conflict if conflict <= self._tolerance * agreed else 0.0
