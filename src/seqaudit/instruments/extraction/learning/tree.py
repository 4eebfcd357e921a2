"""A discrimination tree: suffixes at the inner nodes, states at the leaves."""

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.learning.teacher import appended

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

    def likely_paths(self, nodes: Ints, spare: int) -> Ints:
        """[levels, rows]: the nodes that rows will pass if they give the usual answers.

        Most rows of a sparse language go all the way down to the sink, and a whole path in one
        batch costs far less than a batch for each node. A path ends, padded with `NONE`, where
        about `spare` of the questions would be asked in vain.
        """
        fields = self._fields[: self._size]
        onward = self._children[np.arange(self._size), fields[:, _USUAL]]
        onward = np.append(np.where(self.suffix[onward] == NONE, NONE, onward), NONE)
        keeping = np.append(1 - (fields[:, _SURPRISES] + 0.5) / (fields[:, _ASKED] + 2), 0)
        levels, chance, wasted = [nodes], np.ones(len(nodes)), 0.0
        while (going := (following := onward[levels[-1]]) != NONE).any():
            chance *= keeping[levels[-1]]
            wasted += going.sum() - chance @ going
            if wasted > spare:
                break
            levels.append(following)
        return np.array(levels)

    def follow(self, paths: Ints, answers: Ints) -> Ints:
        """Where rows end up: past the first node of each path at which they left it."""
        surprises = answers != self._fields[paths, _USUAL]
        leaving = surprises.copy()
        leaving[:-1] |= paths[1:] == NONE
        leaving[-1] = True
        last, rows = leaving.argmax(0), np.arange(paths.shape[1])
        np.add.at(self._fields[:, _ASKED], paths[np.arange(len(paths))[:, None] <= last], 1)
        np.add.at(self._fields[:, _SURPRISES], paths[last, rows], surprises[last, rows])
        return self._descend(paths[last, rows], answers[last, rows])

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
                leaf = self._descend(leaf, usual_answer)

    def _make_room_for(self, answers: Ints) -> None:
        if (lacking := int(answers.max(initial=0)) + 1 - self._children.shape[1]) > 0:
            self._children = np.pad(self._children, ((0, 0), (0, lacking)), constant_values=NONE)

    def _descend(self, nodes: Ints, answers: Ints) -> Ints:
        self._make_room_for(answers)
        children = self._children[nodes, answers]
        if children.min() > NONE:
            return children
        width = self._children.shape[1]
        parents, labels = np.divmod(np.unique((nodes * width + answers)[children == NONE]), width)
        fields = np.zeros((len(parents), self._fields.shape[1]), np.int64)
        fields[:, [_SUFFIX, _STATE]] = NONE
        fields[:, _OUTPUT] = np.where(parents == 0, labels, self.output[parents])
        self._fields = appended(self._fields, self._size, fields)
        self._children = appended(self._children, self._size, np.full((len(parents), width), NONE))
        self._children[parents, labels] = np.arange(self._size, self._size + len(parents))
        self._size += len(parents)
        return self._children[nodes, answers]
