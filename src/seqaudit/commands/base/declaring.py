"""Making a command's public function from its options and its run."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, ParamSpec, TypeVar, get_args

from seqaudit.commands.base.options import Flag, Options
from seqaudit.core.errors import InputError
from seqaudit.core.options import flag

Arguments = ParamSpec("Arguments")
Declared = TypeVar("Declared", bound=Options)
Outcome = TypeVar("Outcome")


def command(
    declared: Callable[Arguments, Declared],
) -> Callable[[Callable[[Declared], Outcome]], Callable[Arguments, Outcome]]:
    """Turns `run(options)` into a function that takes the options themselves, and checks them."""
    options: Any = declared

    def decorate(run: Callable[[Declared], Outcome]) -> Callable[Arguments, Outcome]:
        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Outcome:
            return run(checked(options, run.__name__, arguments, keywords))

        signature = inspect.signature(options)
        returned = run.__annotations__["return"]
        call.__signature__ = signature.replace(return_annotation=returned)  # type: ignore[attr-defined]
        call.__name__ = call.__qualname__ = run.__name__
        call.__module__, call.__doc__ = run.__module__, _docstring(options)
        call.__annotations__ = {each.name: each.type for each in fields(options)}
        call.run = run  # type: ignore[attr-defined]
        return call

    return decorate


def checked(options: Any, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The options of one call. A name that is not known, or a wrong type, is an InputError."""
    declared = _fields_of(options)
    for given in keywords:
        if given not in declared:
            close = get_close_matches(given, declared, 1)
            hint = f" Is {close[0]!r} meant?" if close else ""
            raise InputError(f"There is no option named {given!r} in `{name}`.{hint}")
    try:
        values = _signature_for(options, *keywords).bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise InputError(
            f"`{name}` was called with {str(error).replace('missing', 'no value for')}."
        ) from None
    return options(**{key: _checked_value(declared[key], value) for key, value in values.items()})


@cache
def _fields_of(options: Any) -> dict[str, "Field[Any]"]:
    return {each.name: each for each in fields(options)}


@lru_cache
def _signature_for(options: Any, *keywords: str) -> inspect.Signature:
    """Without the many optional keywords that a call does not give, which slow down `bind`."""
    return inspect.Signature(
        [
            each
            for each in inspect.signature(options).parameters.values()
            if each.name in keywords or each.kind != each.KEYWORD_ONLY or each.default is each.empty
        ]
    )


def flag_of(field: "Field[Any]") -> Flag:
    """The outermost, so that a command can give a shared option its own help."""
    return next(each for each in reversed(get_args(field.type)) if isinstance(each, Flag))


def type_of(field: "Field[Any]") -> Any:
    return get_args(field.type)[0]


def default_of(field: "Field[Any]") -> Any:
    return inspect.Parameter.empty if field.default is MISSING else field.default


def _checked_value(field: "Field[Any]", value: Any) -> Any:
    from pydantic import ValidationError

    # Scripts loop over NumPy's numbers, which are not Python's.
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()
    if value is default_of(field):
        return value
    try:
        valid = _adapter(type_of(field)).validate_python(value)
    except ValidationError as error:
        reasons = dict.fromkeys(each["msg"].removeprefix("Input ") for each in error.errors())
        raise InputError(
            f"{flag(field.name)} is {value!r:.60}, but {' or '.join(reasons)}."
        ) from None
    # Containers and paths are passed on as they came, since checking them makes copies.
    return valid if type(valid) in (bool, int, float) else value


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


def _docstring(options: Any) -> str:
    lines = [f"    {each.name}: {flag_of(each).help}" for each in in_order(options)]
    return "\n".join([inspect.cleandoc(options.__doc__), "", "Args:", *lines])


def in_order(options: Any) -> list["Field[Any]"]:
    """The command's own options, and then those that it inherits."""
    return sorted(fields(options), key=lambda each: each.name not in options.__annotations__)
