"""A private copy of the user's module, which starts every call in the same state."""

import copy
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from seqaudit.core.errors import InputError
from seqaudit.models.formats.adjustable import Tape
from seqaudit.models.formats.side_inputs import STATE_NAME
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.formats.undisturbed import undisturbed

_LINEAR = re.compile(r"Addmm|Mm|Linear")
_SQUASHING = re.compile(r"Sigmoid|Softmax|Exp")
_START = re.compile(r"_?(init|initial|reset|zero|begin)_?(hidden|state)s?(_?states?)?", re.I)


class ModuleCopy:
    """The user's module keeps its mode, type and buffers, and can go on training.

    Attributes:
        module: The copy, without wrappers that hide its signature.
        tensors: Its state dict, under the names and in the type that the user has.
        trainable, tape: As in an `Adjustable`.
        resets: Whether each call begins with the module's own method for a first state.
    """

    def __init__(self, module: nn.Module, source: str) -> None:
        with undisturbed():
            self.module = copied(module, source)
            self.module.eval()
            stored = self.module.state_dict().items()
            self.tensors: Tensors = {k: v.clone() for k, v in stored if torch.is_tensor(v)}
            named = self.module.named_parameters(remove_duplicate=False)
            parameters = {k: v for k, v in named if k in self.tensors}
            if any(p.dtype in (torch.float16, torch.bfloat16) for p in self.module.parameters()):
                self.module.float()
            self.module = unwrapped(self.module)
            self._memory = _Memory(self.module)
        floats = (each for each in self.module.parameters() if each.is_floating_point())
        self._like = next(floats, torch.zeros(()))
        self.trainable, self.tape = _trainable(parameters), Tape()
        self._slots = _slots_of(self.module, {name: parameters[name] for name in self.trainable})
        self.start_method = _start_method(self.module)
        self.resets = False
        self._forgets = True
        self._watched: list[Any] | None = None

    @property
    def is_on_cpu(self) -> bool:
        return self._like.device.type == "cpu"

    @contextmanager
    def running(self) -> Iterator[None]:
        """The scope of all calls on one batch."""
        keeps_graph = self._watched is not None or self.tape.is_recording
        with undisturbed(), torch.set_grad_enabled(keeps_graph):
            if self._forgets:
                self._memory.restore()
            yield

    @contextmanager
    def using(self, tensors: Tensors) -> Iterator[None]:
        """Within it, the module has these values for its trainable tensors."""
        own = [table[key] for table, key, _ in self._slots]
        try:
            for (table, key, name), old in zip(self._slots, own, strict=True):
                table[key] = tensors[name].to(old)
            yield
        finally:
            for (table, key, _), old in zip(self._slots, own, strict=True):
                table[key] = old

    def __call__(self, x: Any, values: Mapping[str, Any]) -> Any:
        output = self.module(self.placed(x), **values)
        if self._watched is not None:
            self._watched.append(output)
        return output

    def placed(self, value: Any) -> Any:
        """Arrays and tensors on the module's device, and floats in its type."""

        def place(array: Any) -> Tensor:
            tensor = array if isinstance(array, Tensor) else torch.from_numpy(array.copy())
            return tensor.to(self._like if tensor.is_floating_point() else self._like.device)

        return tree_map_only((np.ndarray, Tensor), place, value)

    def first_state(self, count: int) -> Any:
        """What the module's own method gives for so many words. None if it has no such method."""
        if self.start_method is None:
            return None
        method, values = getattr(self.module, self.start_method), dict[str, Any]()
        for name, parameter in inspect.signature(method).parameters.items():
            is_needed = parameter.default is parameter.empty
            if "device" in name:
                values[name] = self._like.device
            elif "batch" in name or (is_needed and not values.keys() - {"device"}):
                values[name] = count
        return self.placed(method(**values))

    def reset(self, count: int) -> None:
        """As a training loop does with `model.hidden = model.init_hidden()`."""
        if self.resets and (state := self.first_state(count)) is not None:
            kept = [
                name
                for name, value in (vars(self.module) | self.module._buffers).items()
                if STATE_NAME.fullmatch(name) and not name.startswith("_")
                if value is None or _shapes_alike(value, state)
            ]
            for name in kept or ["hidden"]:
                setattr(self.module, name, state)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Within it, calls follow one another as they would in the user's own code."""
        self._memory.restore()
        self._forgets = False
        try:
            yield
        finally:
            self._forgets = True

    @property
    def starts_blank(self) -> bool:
        """Whether all that the last call changed had been zero or empty."""
        return not any(each.any() for each in self._memory.replaced())

    def scores_with_graph(self, run: Callable[[], object]) -> Tensor:
        """The output of the last call that `run` makes, from which gradients can flow back."""
        self._watched = []
        try:
            run()
            return scores_in(self._watched[-1])
        finally:
            self._watched = None

    def ends_linear(self, run: Callable[[], object]) -> bool:
        """Follows the graph of gradients back from the output, through reshaping."""
        if not self.is_on_cpu:  # cuDNN keeps no graph outside training
            return False
        try:
            step: Any = self.scores_with_graph(run).grad_fn
        except RuntimeError:  # it does something that gradients do not allow
            return False
        while step is not None and not _SQUASHING.match(step.name().replace("Expand", "")):
            if _LINEAR.match(step.name()):
                return True
            step = step.next_functions[0][0] if step.next_functions else None
        return False

    def idle_tensors(self, run: Callable[[], object]) -> list[str]:
        """Those of layers that a forward pass never calls, such as a loss or a second head."""
        if isinstance(self.module, torch.jit.ScriptModule):  # which takes no hooks
            return []
        leaves = {
            n: part for n, part in self.module.named_modules() if n and not [*part.children()]
        }
        called: set[nn.Module] = set()
        hooks = [p.register_forward_pre_hook(lambda m, _: called.add(m)) for p in leaves.values()]
        try:
            run()
        finally:
            for hook in hooks:
                hook.remove()
        own = self.module.state_dict()
        prefix = next(iter(self.tensors), "").removesuffix(next(iter(own), ""))
        idle = {name for name, part in leaves.items() if part not in called}
        return [prefix + key for key in own if key.rpartition(".")[0] in idle]


class _Memory:
    """The attributes and buffers of a module's parts, as they were at first."""

    def __init__(self, module: nn.Module) -> None:
        parts = [x for x in module.modules() if not isinstance(x, torch.jit.ScriptModule)]
        tables: list[dict[str, Any]] = [x for part in parts for x in (vars(part), part._buffers)]
        self._tables = [(table, dict(table)) for table in tables]
        tensors = (each for table in tables for value in table.values() for each in _tensors(value))
        self._values = [(x, x.clone(), _stamp(x)) for x in tensors if type(x) is Tensor]

    def restore(self) -> None:
        for table, saved in self._tables:
            for name in table.keys() - saved.keys():
                del table[name]
            table.update(saved)
        for at, (tensor, value, stamp) in enumerate(self._values):
            if _stamp(tensor) != stamp:
                tensor.data = value.clone()
                self._values[at] = tensor, value, _stamp(tensor)

    def replaced(self) -> list[Tensor]:
        """The first values of the tensors that have since been overwritten."""
        found = [value for tensor, value, stamp in self._values if _stamp(tensor) != stamp]
        for table, saved in self._tables:
            found += [x for k, v in saved.items() if table.get(k) is not v for x in _tensors(v)]
        return [each for each in found if type(each) is Tensor]


def unwrapped(module: nn.Module) -> nn.Module:
    """Without the wrappers for several devices, and that of torch.compile."""
    parallel = nn.DataParallel | nn.parallel.DistributedDataParallel
    while isinstance(module, parallel) or hasattr(module, "_orig_mod"):
        module = next(module.children())
    return module


def scores_in(output: Any) -> Tensor:
    if isinstance(output, Mapping):
        output = output.get("logits", next(iter(output.values())))
    if isinstance(output, tuple | list):
        output = output[0]
    if not isinstance(output, Tensor) or not output.is_floating_point():
        raise TypeError("the output is not a tensor of logits or probabilities")
    return output


def _trainable(parameters: Mapping[str, Tensor]) -> list[str]:
    """A module that is frozen as a whole was frozen for deployment, and not for training."""
    floats = [name for name, each in parameters.items() if each.is_floating_point()]
    return [name for name in floats if parameters[name].requires_grad] or floats


def _slots_of(module: nn.Module, parameters: Mapping[str, Tensor]) -> list[tuple[Any, str, str]]:
    """Each table and key under which a part keeps one of these, with the parameter's first name."""
    names = {id(parameters[name]): name for name in reversed(list(parameters))}
    tables = [part._parameters for part in module.modules()]
    return [
        (t, key, names[id(each)]) for t in tables for key, each in t.items() if id(each) in names
    ]


def _start_method(module: nn.Module) -> str | None:
    names = (name for name in dir(module) if _START.fullmatch(name))
    return next((name for name in names if inspect.isroutine(getattr(module, name))), None)


def _tensors(value: Any) -> list[Tensor]:
    items = value if isinstance(value, tuple | list) else [value]
    return [each for each in items if isinstance(each, Tensor)]


def _stamp(tensor: Tensor) -> tuple[int, int]:
    """Changes when the tensor is written to."""
    return tensor._version, tensor.data_ptr() if tensor.layout == torch.strided else 0


def _shapes_alike(value: Any, state: Any) -> bool:
    """The same apart from the size of the batch."""
    widths = [[x.shape[-1:] for x in _tensors(each)] for each in (value, tree_leaves(state))]
    return widths[0] == widths[1]


def copied(module: nn.Module, source: str) -> nn.Module:
    # A hidden state left over from training is part of a graph, which cannot be copied.
    leftovers = {
        id(tensor): tensor.detach().clone()
        for part in module.modules()
        for value in (*vars(part).values(), *part.buffers(recurse=False))
        for tensor in _tensors(value)
        if not tensor.is_leaf
    }
    try:
        return copy.deepcopy(module, leftovers)
    except Exception as error:
        raise InputError(
            f"{source} cannot be copied ({error}). Give a function that takes a word and calls it."
        ) from error
