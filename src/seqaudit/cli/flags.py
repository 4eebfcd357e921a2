"""A command's declared options as flags, by way of a function whose signature the parser reads."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cyclopts import App, CycloptsError, Group, Parameter

import seqaudit
from seqaudit.cli.pipes import until_the_pipe_closes
from seqaudit.cli.running import run_command
from seqaudit.commands.base.catalogue import options_of
from seqaudit.commands.base.declaring import default_of, flag_of, in_order, type_of
from seqaudit.commands.base.options import Flag
from seqaudit.core.errors import InputError

_OUT_HELP = "The results' folder. Default: a new one in `seqaudit-results/`."
_KINDS = {
    "argument": inspect.Parameter.POSITIONAL_ONLY,
    "either": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "flag": inspect.Parameter.KEYWORD_ONLY,
}


def parse_and_run(name: str, arguments: Sequence[str]) -> int:
    app = build_app([name])
    if set(arguments) - {name} in ({"--help"}, {"-h"}):  # parsing would go through every option
        with until_the_pipe_closes():
            app.help_print([name])
        return 0
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise InputError(f"{error} See --help.") from None
    return command(*bound.args, **bound.kwargs) or 0


def build_app(names: Iterable[str]) -> App:
    """A parser of these commands alone."""
    app = App(
        name="seqaudit",
        version=seqaudit.__version__,
        help_format="plaintext",  # Markdown is slow to import
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for name in names:
        app.command(_function_for(name))
    return app


def _function_for(name: str) -> Callable[..., int]:
    options = options_of(name)
    taken = [each for each in in_order(options) if flag_of(each).place != "python"]
    titles = {_title(flag_of(each)): None for each in taken if flag_of(each).group != "Run"}
    titles["Run"] = None  # which every command has, and which comes last
    groups = {title: Group(title, sort_key=place) for place, title in enumerate(titles)}
    parameters = sorted((_parameter(each, groups) for each in taken), key=lambda each: each.kind)
    out = Annotated[Path | None, Parameter(group=groups["Run"], help=_OUT_HELP)]
    parameters.append(
        inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=out)
    )
    signature = inspect.Signature(parameters)

    def call(*arguments: Any, **keywords: Any) -> int:
        given = dict(signature.bind(*arguments, **keywords).arguments)
        out = given.pop("out", None)
        return run_command(name, {k: v for k, v in given.items() if v is not None}, out)

    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    call.__name__, call.__doc__ = name, _unwrapped(options.__doc__ or "")
    return call


def _unwrapped(docstring: str) -> str:
    """A line for each paragraph, which the terminal then wraps to its own width."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))


def _title(flag: Flag) -> str:
    return flag.group or "Options"


def _parameter(field: "Field[Any]", groups: dict[str, Group]) -> inspect.Parameter:
    flag, default = flag_of(field), default_of(field)
    kind = flag.typed or _typed_form(type_of(field))
    if flag.several:
        kind = list[kind]  # type: ignore[valid-type]
    # A default that only Python could write, such as True for a folder, is left to Python.
    is_plain = isinstance(default, kind) if kind in (str, Path) else not flag.several
    if default is not inspect.Parameter.empty and (default is None or not is_plain):
        kind, default = kind | None, None
    settings = Parameter(
        help=flag.help,
        group=groups[_title(flag)],
        alias=flag.alias,
        consume_multiple=flag.several,
        allow_leading_hyphen=flag.hyphen,
    )
    place = _KINDS[flag.place]
    return inspect.Parameter(
        field.name, place, default=default, annotation=Annotated[kind, settings]
    )


def _typed_form(kind: Any) -> Any:
    """A number, a switch or a choice stays as it is. Anything else is typed as text."""
    is_union = get_origin(kind) in (Union, UnionType)
    members = [each for each in (get_args(kind) if is_union else [kind]) if each is not NoneType]
    if get_origin(members[0]) is Literal or (
        len(members) == 1 and members[0] in (bool, int, float)
    ):
        return members[0]
    return str
