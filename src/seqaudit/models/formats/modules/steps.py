"""The ways in which a module with `forward(input, hidden)` may do one step."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from seqaudit.models.formats.modules.arguments import later_arguments, marks_padding
from seqaudit.models.formats.modules.copy import ModuleCopy, scores_in
from seqaudit.models.formats.one_step import OneStep
from seqaudit.models.formats.side_inputs import STATE_NAME


def possible_steps(copy: ModuleCopy, widened: Callable[[Any], Any]) -> Iterator[OneStep]:
    """`widened` gives an input the width that the module wants."""
    required, optional = later_arguments(copy.module)
    names = required or [name for name in optional if STATE_NAME.fullmatch(name.lower())]
    if not names or any(map(marks_padding, names)):
        return
    for first in _first_states(copy, len(names)):
        parts, structure = tree_flatten(first)
        if all(isinstance(part, Tensor) and part.is_floating_point() for part in parts):
            step = partial(_step, copy, widened, names, structure)
            yield OneStep(step, parts, copy.running, tape=copy.tape)


def _step(
    copy: ModuleCopy,
    widened: Callable[[Any], Any],
    names: list[str],
    structure: Any,
    x: Tensor,
    parts: list[Tensor],
) -> tuple[Tensor, list[Tensor]]:
    state = tree_unflatten(copy.placed(parts), structure)
    values = dict(zip(names, state if len(names) > 1 else [state], strict=True))
    returned = copy(widened(x), values)
    if not isinstance(returned, tuple | list):
        raise TypeError("it does not return a state beside its output")
    leaves, shapes = tree_leaves(returned), [part.shape for part in parts]
    after, before = leaves[1 : 1 + len(parts)], leaves[: len(parts)]
    if [x.shape for x in after] != shapes and [x.shape for x in before] == shapes:
        return scores_in(leaves[len(parts)]), before  # the state comes first
    return scores_in(leaves[0]), after


def _first_states(copy: ModuleCopy, arguments: int) -> list[Any]:
    """The module's own if it has a method for that, or else zeros in each likely shape."""
    if copy.start_method is None:
        zeros = [torch.zeros(shape) for shape in _state_shapes(copy.module)]
        return [*zeros, *((each, each) for each in zeros)]
    try:
        with copy.running():
            first = copy.first_state(1)
    except Exception:  # calling the module on whole words will show why
        return []
    is_shared = arguments > 1 and isinstance(first, Tensor)  # one method serves for h and c
    return [(first,) * arguments if is_shared else first]


def _state_shapes(module: nn.Module) -> list[tuple[int, ...]]:
    shapes: list[tuple[int, ...]] = []
    for part in module.modules():
        if isinstance(part, nn.RNNBase):
            shapes.append((part.num_layers, 1, part.hidden_size))
        elif isinstance(part, nn.RNNCellBase):
            shapes.append((1, part.hidden_size))
        elif isinstance(part, nn.Linear):
            shapes.append((1, part.out_features))
    return list(dict.fromkeys(shapes))[:4]
