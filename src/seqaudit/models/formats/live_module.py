"""An `nn.Module` in memory: a way to call it, and its weights in case they can be converted."""

import copy
import inspect
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.vocabularies import WrongVocabulary
from seqaudit.models.formats.calling import AXES, Runner, first_that_works
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.tensors import is_convolutional, possible_rows, safe_length

_LINEAR = re.compile(r"Addmm|Mm|Linear")
_SQUASHING = re.compile(r"Sigmoid|Softmax|Exp")


def module_program(module: nn.Module, source: str) -> Program:
    tables = [part.num_embeddings for part in module.modules() if isinstance(part, nn.Embedding)]
    state = {name: value for name, value in module.state_dict().items() if torch.is_tensor(value)}
    rows = tables or possible_rows(state)
    return Program("a torch module", lambda card: LiveModule(module, card, source), rows)


class LiveModule:
    """Works on a copy, so the user's module keeps its mode and can go on training."""

    name = "the module's own forward pass"
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()

    def __init__(self, module: nn.Module, card: ModelCard, source: str) -> None:
        self._module = _copied(module, source).eval()
        self._state = {
            k: v.clone() for k, v in self._module.state_dict().items() if torch.is_tensor(v)
        }
        if any(p.dtype in (torch.float16, torch.bfloat16) for p in self._module.parameters()):
            self._module.float()
        # Wrappers for several devices, and that of torch.compile, hide the signature.
        while isinstance(self._module, nn.DataParallel | nn.parallel.DistributedDataParallel) or (
            hasattr(self._module, "_orig_mod")
        ):
            self._module = next(self._module.children())
        self._like = next(self._module.parameters(), torch.zeros(()))
        self._pad = card.conventions.padding_row(card.vocabulary)
        self._extras = _required_arguments(self._module)
        self.is_convolutional = is_convolutional(self._state)
        length = card.conventions.pad_to
        safe = safe_length(x.shape for x in self._state.values() if self.is_convolutional)
        forms = [
            Runner(
                self._call,
                axes,
                one_hot,
                1 if axes == "unbatched" else None,
                length,
                safe_length=safe,
            )
            for one_hot in (None, len(card.vocabulary))
            for axes in AXES
        ]
        if numbers := card.numbers:
            forms += [replace(form, numbers=numbers) for form in forms if form.one_hot]
        runner = first_that_works(forms, card.symbols.rows, source)
        tables = [p.num_embeddings for p in self._module.modules() if isinstance(p, nn.Embedding)]
        if tables and not runner.one_hot and not any(map(card.vocabulary.fits, tables)):
            raise WrongVocabulary(
                f"The alphabet has {len(card.vocabulary)} symbols, but the embedding has "
                f"{tables[0]} rows. List every token in --vocab, special ones too, or map each "
                "symbol to its row."
            )
        self._ids = np.full((runner.batch or 2, length or safe + 1), card.symbols.rows[0])
        self.runner = replace(runner, length=None, ends_linear=self._ends_linear(runner))
        self.summary = type(self._module).__name__

    def weights(self) -> tuple[Mapping[str, Tensor], dict[str, Any]]:
        """The state dict, and the conventions that the module's attributes state."""
        facts: dict[str, Any] = {}
        for part in self._module.modules():
            if isinstance(part, nn.Embedding) and part.max_norm is not None:
                facts["max_norm"] = part.max_norm
        if idle := self._idle_tensors():
            facts["ignore"] = idle
        return self._state, facts

    def _call(self, x: Any, ids: Ints) -> Floats:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            return self._forward(x, ids).float().cpu().numpy()

    def _forward(self, x: Any, ids: Ints) -> Tensor:
        given = torch.from_numpy(x)
        given = given.to(self._like) if given.is_floating_point() else given.to(self._like.device)
        real = torch.from_numpy(ids != self._pad)
        extras = {name: self._argument(name, real) for name in self._extras}
        return _scores_in(self._module(given, **extras))

    def _argument(self, name: str, real: Tensor) -> Any:
        if "len" in name.lower():
            return real.sum(1)
        if "mask" in name.lower():
            return (~real if "pad" in name.lower() else real).to(self._like.device)
        start: Any = getattr(self._module, "init_hidden", getattr(self._module, "initHidden", None))
        if start is None:
            return None
        return start(len(real)) if inspect.signature(start).parameters else start()

    def _ends_linear(self, runner: Runner) -> bool:
        """Follows the graph of gradients back from the output, through reshaping."""
        with torch.enable_grad(), warnings.catch_warnings(action="ignore"):
            if self._like.is_cuda:  # cuDNN keeps no graph outside training
                return False
            step: Any = self._forward(runner.arrange(self._ids), self._ids).grad_fn
        while step is not None and not _SQUASHING.match(step.name().replace("Expand", "")):
            if _LINEAR.match(step.name()):
                return True
            step = step.next_functions[0][0] if step.next_functions else None
        return False

    def _idle_tensors(self) -> list[str]:
        """Those of layers that a forward pass never calls, such as a loss or a second head."""
        if isinstance(self._module, torch.jit.ScriptModule):  # which takes no hooks
            return []
        leaves = {
            n: part for n, part in self._module.named_modules() if n and not [*part.children()]
        }
        called: set[nn.Module] = set()
        hooks = [p.register_forward_pre_hook(lambda m, _: called.add(m)) for p in leaves.values()]
        self.runner(self._ids)
        for hook in hooks:
            hook.remove()
        own = self._module.state_dict()
        prefix = next(iter(self._state), "").removesuffix(next(iter(own), ""))
        idle = {name for name, part in leaves.items() if part not in called}
        return [prefix + key for key in own if key.rpartition(".")[0] in idle]


def _copied(module: nn.Module, source: str) -> nn.Module:
    # A hidden state left over from training is part of a graph, which cannot be copied.
    leftovers = {
        id(tensor): tensor.detach()
        for part in module.modules()
        for value in vars(part).values()
        for tensor in (value if isinstance(value, tuple | list) else [value])
        if isinstance(tensor, Tensor) and not tensor.is_leaf
    }
    try:
        return copy.deepcopy(module, leftovers)
    except Exception as error:
        raise InputError(
            f"{source} cannot be copied ({error}). Give a function that takes a word and calls it."
        ) from error


def _required_arguments(module: nn.Module) -> list[str]:
    """Those after the input: lengths, a mask or a hidden state."""
    if isinstance(module, torch.jit.ScriptModule):
        forward: Any = module.forward
        arguments = forward.schema.arguments[2:]
        return [argument.name for argument in arguments if not argument.has_default_value()]
    _, *others = inspect.signature(module.forward).parameters.values() or [None]
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [p.name for p in others if p and p.kind in named and p.default is p.empty]


def _scores_in(output: Any) -> Tensor:
    if isinstance(output, Mapping):
        output = output.get("logits", next(iter(output.values())))
    if isinstance(output, tuple | list):
        output = output[0]
    if not isinstance(output, Tensor) or not output.is_floating_point():
        raise TypeError("the output is not a tensor of logits or probabilities")
    return output
