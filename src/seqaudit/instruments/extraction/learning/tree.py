"""A discrimination tree: suffixes at the inner nodes, states at the leaves."""

import numpy as np

from seqaudit.core.compiling import INT, INT_TABLE, INT_TABLE_TO_FILL, INTS, INTS_TO_FILL, kernel
from seqaudit.core.words import Ints, Words

NONE = -1

_SUFFIX, _STATE, _OUTPUT, _USUAL, _ASKED, _SURPRISES = range(6)


class DiscriminationTree:
    """Node 0 is the root, and asks the empty suffix. A child is made when its answer first occurs.

    Attributes:
        suffixes: Every suffix in use, with `hashes` beside it.
        suffix: For each node, its position in `suffixes`; `NONE` at a leaf.
        state: For each leaf, its state; `NONE` until it has one.
        output: For each node, the answer at the root that leads to it.
    """

    def __init__(self) -> None:
        self.suffixes = Words.of([()])
        self.hashes = self.suffixes.hashes()
        self._size = 1
        self._fields = np.array([[0, NONE, 0, 0, 0, 0]])
        self._children = np.full((1, 2), NONE)

    @property
    def suffix(self) -> Ints:
        return self._fields[:, _SUFFIX]

    @property
    def state(self) -> Ints:
        return self._fields[:, _STATE]

    @property
    def output(self) -> Ints:
        return self._fields[:, _OUTPUT]

    def likely_questions(self, nodes: Ints, spare: int) -> tuple[Ints, Ints]:
        """The nodes that rows will pass if they give the usual answers, each with its row.

        Most rows of a sparse language go all the way down to the sink, and a whole path in one
        batch costs far less than a batch for each node. The paths end where about `spare` of the
        questions would be asked in vain.
        """
        return _likely_questions(self._fields, self._children, nodes, spare)

    def follow(self, nodes: Ints, asked: Ints, rows: Ints, answers: Ints) -> Ints:
        """Where the rows at `nodes` end up, given their answers to `likely_questions`."""
        self._make_room_for(answers)
        nodes = nodes.copy()
        self._make_room_for_nodes(len(nodes))
        self._size = _follow(self._fields, self._children, self._size, nodes, asked, rows, answers)
        return nodes

    def split(self, leaves: Ints, suffixes: Words, usual_answers: Ints) -> None:
        self._make_room_for(usual_answers)
        self.suffix[leaves] = np.arange(len(self.suffixes), len(self.suffixes) + len(leaves))
        self.state[leaves] = NONE
        self._fields[leaves, _USUAL] = usual_answers
        self.suffixes = Words.stack([self.suffixes, suffixes])
        self.hashes = np.concatenate([self.hashes, suffixes.hashes()])

    def split_in_turn(self, leaf: Ints, suffixes: Words, usual_answers: Ints) -> None:
        """Make one leaf a path that asks each suffix for as long as it gets the usual answer."""
        for index in range(len(suffixes)):
            usual_answer = usual_answers[index : index + 1]
            self.split(leaf, suffixes[index : index + 1], usual_answer)
            if index + 1 < len(suffixes):
                self._make_room_for_nodes(1)
                child, self._size = _child(
                    self._fields, self._children, self._size, leaf[0], usual_answer[0]
                )
                leaf = np.array([child])

    def _make_room_for(self, answers: Ints) -> None:
        if (lacking := int(answers.max(initial=0)) + 1 - self._children.shape[1]) > 0:
            self._children = np.pad(self._children, ((0, 0), (0, lacking)), constant_values=NONE)

    def _make_room_for_nodes(self, count: int) -> None:
        if self._size + count > len(self._fields):
            more = 4 * (self._size + count)
            self._fields = np.concatenate(
                [self._fields, np.zeros((more, self._fields.shape[1]), np.int64)]
            )
            self._children = np.concatenate(
                [self._children, np.full((more, self._children.shape[1]), NONE)]
            )


@kernel(INT_TABLE, INT_TABLE, INTS, INT)
def _likely_questions(fields: Ints, children: Ints, nodes: Ints, spare: int) -> tuple[Ints, Ints]:
    asked, rows, chances = list(nodes), list(range(len(nodes))), np.ones(len(nodes))
    level, wasted = 0, 0.0
    while spare and level < len(asked):
        end = len(asked)
        for at in range(level, end):
            node, row = asked[at], rows[at]
            child = children[node, fields[node, _USUAL]]
            if child != NONE and fields[child, _SUFFIX] != NONE:
                chances[row] *= 1 - (fields[node, _SURPRISES] + 0.5) / (fields[node, _ASKED] + 2)
                wasted += 1 - chances[row]
                asked.append(child)
                rows.append(row)
        if wasted > spare:
            return np.array(asked[:end]), np.array(rows[:end])
        level = end
    return np.array(asked), np.array(rows)


@kernel(INT_TABLE_TO_FILL, INT_TABLE_TO_FILL, INT, INT, INT)
def _child(fields: Ints, children: Ints, size: int, node: int, answer: int) -> tuple[int, int]:
    """It is made if it is new. Also gives the tree's size."""
    if children[node, answer] != NONE:
        return children[node, answer], size
    children[node, answer] = size
    fields[size, _SUFFIX] = fields[size, _STATE] = NONE
    fields[size, _OUTPUT] = answer if node == 0 else fields[node, _OUTPUT]
    return size, size + 1


@kernel(INT_TABLE_TO_FILL, INT_TABLE_TO_FILL, INT, INTS_TO_FILL, INTS, INTS, INTS)
def _follow(
    fields: Ints, children: Ints, size: int, nodes: Ints, asked: Ints, rows: Ints, answers: Ints
) -> int:
    for at, node in enumerate(asked):
        if nodes[rows[at]] == node:  # otherwise the row has left its likely path
            fields[node, _ASKED] += 1
            if answers[at] != fields[node, _USUAL]:
                fields[node, _SURPRISES] += 1
            nodes[rows[at]], size = _child(fields, children, size, node, answers[at])
    return size
