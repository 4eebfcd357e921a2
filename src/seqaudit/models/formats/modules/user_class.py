"""`--module 'file.py:Class(ARGS)'`: the user's own class, with a file's weights loaded into it."""

import ast
import inspect
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import existing_file, sha256_of
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.modules.class_weights import load_weights
from seqaudit.models.formats.python_source import import_object
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.formats.undisturbed import undisturbed

_MOST_CHARACTERS = 10_000


class BuiltModule(nn.Module):
    """The user's module, with what came to light in building it.

    Attributes:
        ignored: The file's tensors that `--ignore` names.
        assumptions, caveats: As in a `Description`.
        halved: The dtype of each tensor that the file stores in half precision.
    """

    def __init__(
        self,
        module: nn.Module,
        ignored: Tensors,
        assumptions: list[str],
        caveats: list[str],
        halved: dict[str, torch.dtype] | None = None,
    ) -> None:
        super().__init__()
        self.module, self.ignored, self.halved = module, ignored, halved or {}
        self.assumptions, self.caveats = assumptions, caveats


@dataclass(frozen=True)
class ClassCall:
    """A class, or a function that returns a module, with its arguments."""

    file: Path
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "ClassCall":
        match = re.fullmatch(r"(.+?\.py):(\w+)\s*(\(.*)?", text.strip(), re.DOTALL)
        if match is None or len(text) > _MOST_CHARACTERS:
            raise InputError(f"--module takes 'file.py:Class(ARGS)', not {text!r:.80}.")
        try:
            call = ast.parse(f"f{match[3] or '()'}", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            call = None
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise InputError(
                f"--module cannot read {match[3]!r:.80} as arguments. Write them as in Python, "
                "such as (100, hidden=64)."
            )
        keywords = {each.arg or "**": _literal(each.value) for each in call.keywords}
        if isinstance(keywords.get("**"), dict):
            keywords.update(keywords.pop("**"))
        return cls(existing_file(match[1]), match[2], list(map(_literal, call.args)), keywords)

    def build(self, make: Any, seed: int) -> nn.Module:
        if isinstance(make, nn.Module) or not callable(make):
            raise InputError(
                f"{self.name} in {self.file} is not a class or a function. Name the model's class."
            )
        try:
            with undisturbed(seed), redirect_stderr(io.StringIO()):
                module = make(*self.arguments, **self.keywords)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"Building {self.name} raised {type(error).__name__}: {error!s:.200}. Check the "
                f"arguments in --module against {self.name}({_parameters(make)})."
            ) from error
        if not isinstance(module, nn.Module):
            raise InputError(
                f"{self.name} gave a {type(module).__name__}, not an nn.Module. Name the model's "
                "class in --module."
            )
        return module


def module_with_weights(
    reference: str, tensors: Tensors, card: ModelCard, source: str
) -> BuiltModule:
    call = ClassCall.parse(reference)
    with undisturbed(seed=0), redirect_stderr(io.StringIO()):
        make = import_object(call.file, call.name)
    module = call.build(make, seed=0)
    with undisturbed():
        loaded = load_weights(module, tensors, card.conventions.ignore, call.name, source)
    assumptions = [
        f"The weights are loaded into {reference.strip()} (the Python file's SHA-256 is "
        f"{sha256_of(call.file)}).",
        *loaded.assumptions,
    ]
    caveats = []
    if unstored := dict(_unstored(module, loaded.unfilled)):
        other = dict(_unstored(call.build(make, seed=1), loaded.unfilled))
        if drawn := [k for k, v in unstored.items() if not torch.equal(v, other.get(k, v))]:
            caveats.append(
                f"{call.name} draws {listing(drawn, 3)} at random, and the file does not hold the "
                "values that it had in training."
            )
    return BuiltModule(module, loaded.ignored, assumptions, caveats, loaded.halved)


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"The arguments in --module must be literals, such as 64 or 'gru', and "
            f"{ast.unparse(node)!r:.60} is not. Write its value, or name a function that builds "
            "the model."
        ) from None


def _parameters(make: Any) -> str:
    try:
        parameters = inspect.signature(make).parameters.values()
    except (TypeError, ValueError):
        return "..."
    return ", ".join(str(each.replace(annotation=each.empty)) for each in parameters)[:300]


def _unstored(module: nn.Module, unfilled: list[str]) -> Iterator[tuple[str, Tensor]]:
    """Tensors that keep what the class gave them, such as those of layers in a plain list."""
    stored = module.state_dict().keys() - set(unfilled)
    yield from ((name, value) for name, value in module.named_buffers() if name not in stored)
    registered = {id(each) for each in (*module.parameters(), *module.buffers())}
    for path, part in module.named_modules():
        for name, value in vars(part).items():
            if name.startswith("_") or hasattr(part, f"{name}_v") or hasattr(part, f"{name}_orig"):
                continue  # a normalised weight is worked out afresh in each call
            for each in value if isinstance(value, list | tuple) else [value]:
                tensor = next(each.parameters(), None) if isinstance(each, nn.Module) else each
                if isinstance(tensor, Tensor) and id(tensor) not in registered:
                    yield f"{path}.{name}".lstrip("."), tensor
