"""Checking a step against its command's signature, so that a slip is caught before any job runs."""

import inspect
import typing
from collections.abc import Callable
from functools import cache
from types import GenericAlias
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

import seqaudit
from seqaudit.commands.base.catalogue import result_names as command_names
from seqaudit.core.errors import InputError, listing

_SET_BY_THE_SWEEP = ("out", "checkpoint")


def function_of(command: str) -> Callable[..., Any]:
    commands = [name for name in command_names() if name in seqaudit.__all__]
    commands.remove("sweep")
    if command not in commands:
        raise InputError(f"there is no command {command!r}. Choose from {', '.join(commands)}.")
    return getattr(seqaudit, command)


def check_options(command: str, options: dict[str, Any]) -> None:
    types, required = _signature(command)
    if unknown := [name for name in options if name not in types or name in _SET_BY_THE_SWEEP]:
        known = ", ".join(name for name in types if name not in _SET_BY_THE_SWEEP)
        raise InputError(f"`{command}` takes no {listing(unknown)} here. It takes {known}.")
    if missing := [name for name in required if name not in options]:
        raise InputError(f"`{command}` needs {listing(missing)}.")
    for name, value in options.items():
        try:
            _adapter(command, name).validate_python((value,), strict=True)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input", "it")
            raise InputError(f"{name} is {value!r}, but {reason}.") from None


@cache
def _signature(command: str) -> tuple[dict[str, Any], list[str]]:
    """The type of each option, and the names of those that must be given."""
    types, required = dict[str, Any](), list[str]()
    for name, parameter in inspect.signature(function_of(command)).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)  # of Unpack[ModelKeywords]
            types |= typing.get_type_hints(options) | types
        else:
            types[name] = parameter.annotation
            required += [name] * (parameter.default is parameter.empty)
    return types, required


@cache
def _adapter(command: str, name: str) -> TypeAdapter[Any]:
    config = ConfigDict(arbitrary_types_allowed=True)
    wrapped = GenericAlias(tuple, _signature(command)[0][name])
    return TypeAdapter(typing.cast(Any, wrapped), config=config)
