"""The `seqaudit` program: find the command, and turn what goes wrong into an exit status."""

import sys
import traceback
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

import seqaudit
from seqaudit.cli.flags import function_for
from seqaudit.commands.base.catalogue import command_names, options_of
from seqaudit.commands.base.options import Question
from seqaudit.core.errors import InputError


def build_app(only: str | None = None) -> App:
    """With `only`, the other commands get no flags, which keeps the start quick."""
    app = App(
        name="seqaudit",
        help=seqaudit.__doc__,
        version=seqaudit.__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        group_commands=Group("Help", sort_key=len(Question)),
    )
    groups = {each: Group(each.value, sort_key=place) for place, each in enumerate(Question)}
    for order, name in enumerate(command_names()):
        function = function_for(name, with_flags=only in (None, name))
        app.command(function, group=groups[options_of(name).QUESTION], sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        app = build_app(next(iter(sys.argv[1:] if arguments is None else arguments), ""))
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        return command(*bound.args, **bound.kwargs) or 0
    except CycloptsError as error:
        _complain(f"{error} See --help.")
        return 2
    except InputError as error:
        _complain(str(error))
        return 2
    except KeyboardInterrupt:
        _complain("interrupted.")
        return 130
    except Exception:
        _complain(traceback.format_exc().rstrip())
        _complain("this is a bug in seqaudit. Please report it, with the lines above.")
        return 3


def _complain(message: str) -> None:
    from seqaudit.automata.notation import visible_lines

    print("seqaudit:", visible_lines(message), file=sys.stderr)
