"""Networks that do one step at a time, from a token and a state to an output and a new state."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.adjustable import Tape
from seqaudit.models.formats.batch_check import (
    ONE_AT_A_TIME,
    agree,
    attempt,
    random_words,
    token_rows,
)
from seqaudit.models.formats.calling import Runner
from seqaudit.models.formats.loop_stepper import loop_stepper

Step = Callable[[Tensor, list[Tensor]], tuple[Tensor, list[Tensor]]]
"""From one step's input and the parts of a state, to the output and the new parts."""

_LOOPED = "It does one step at a time, so it is run in a loop, and its last output is the answer."
_TOKEN_LAYOUTS: tuple[Callable[[Tensor], Tensor], ...] = (
    lambda x: x,
    lambda x: x[:, None],
    lambda x: x[None],
    lambda x: x.squeeze(0),
)


@dataclass(frozen=True, eq=False)
class OneStep:
    """Keeps each state as one flat row.

    Attributes:
        first: The parts of the first state, for one word.
        scope: In which `step` is to be called.
        axis: That of the words in each part. None for a network that takes one word at a time.
    """

    step: Step
    first: Sequence[Tensor]
    scope: Callable[[], AbstractContextManager[Any]]
    layout: Callable[[Tensor], Tensor] = _TOKEN_LAYOUTS[0]
    axis: int | None = None
    tape: Tape = field(default_factory=Tape)

    @property
    def start(self) -> Tensor:
        return torch.cat([part.detach().float().cpu().flatten() for part in self.first])[None]

    def advance(self, x: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs and the new states. Each has a row for each word."""
        if self.axis is not None or len(states) == 1:
            return self._advance(x, states, self.axis or 0)
        steps = [self._advance(x[at : at + 1], states[at : at + 1], 0) for at in range(len(x))]
        return torch.cat([out for out, _ in steps]), torch.cat([new for _, new in steps])

    def loop(self, x: Any, ids: Ints, every_step: bool = False) -> Floats:
        if not ids.shape[1]:
            raise ValueError("it has no output before its first step")
        states, outputs = self.start.expand(len(ids), -1), []
        with self.scope():
            for column in torch.from_numpy(x).unbind(1):
                output, states = self.advance(column, states)
                outputs.append(output)
        return self.tape.array_of(torch.stack(outputs, 1) if every_step else outputs[-1])

    def _advance(self, x: Tensor, states: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        count, given = len(states), []
        parts = states.split([each.numel() for each in self.first], 1)
        for part, like in zip(parts, self.first, strict=True):
            if count == 1:
                shaped = part.reshape(like.shape)
            else:
                shaped = part.reshape(count, *like.squeeze(axis).shape).movedim(0, axis)
            given.append(shaped.clone(memory_format=torch.contiguous_format))
        output, new = self.step(self.layout(x), given)
        if [each.shape for each in new] != [each.shape for each in given]:
            raise ValueError("the new state does not have the shape of the old one")
        rows = torch.cat([each.movedim(axis, 0).reshape(count, -1) for each in new], 1)
        if not self.tape.is_recording:
            output, rows = output.detach(), rows.detach()
        return output.reshape(count, -1).float().cpu(), rows.float().cpu()


class Loop(NamedTuple):
    runner: Runner
    cell: OneStep
    notes: tuple[str, ...]


def looped(cells: Iterable[OneStep], card: ModelCard) -> Loop | None:
    """The first of these that can be run, in batches if it allows them."""
    slow = None
    for cell, form in _forms(cells, card):
        ids = random_words(form, token_rows(card))[:, :3]
        alone = attempt(_runner(cell, form), ids)
        if alone is None or (len(token_rows(card)) > 1 and not np.ptp(alone, axis=0).any()):
            continue
        for batched in (replace(cell, axis=-2), replace(cell, axis=0)):
            if agree(attempt(_runner(batched, form), ids), alone):
                return Loop(_runner(batched, form), batched, (_LOOPED,))
        slow = slow or Loop(_runner(cell, form), cell, (_LOOPED, ONE_AT_A_TIME))
    return slow


def _forms(cells: Iterable[OneStep], card: ModelCard) -> Iterator[tuple[OneStep, Runner]]:
    tokens, every_step = len(card.vocabulary), card.task in ("tagger", "next-event")
    kinds = [(None, None), (tokens, None), *([(tokens, card.numbers)] if card.numbers else [])]
    for cell, (one_hot, numbers), layout in product(cells, kinds, _TOKEN_LAYOUTS):
        form = Runner(cell.loop, "batch-first", one_hot, numbers=numbers, per_step=every_step)
        yield replace(cell, layout=layout), form


def _runner(cell: OneStep, form: Runner) -> Runner:
    return replace(
        form,
        call=partial(cell.loop, every_step=form.per_step),
        make_stepper=partial(loop_stepper, cell, form),
    )
