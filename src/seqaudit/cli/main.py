"""The `seqaudit` program: find the command, and turn what goes wrong into an exit status."""

import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Group, Parameter

import seqaudit
from seqaudit.core.errors import InputError

_COMMANDS = {
    "Start here": ("demo", "inspect", "predict"),
    "Which rule does it follow, and where does it break it?": ("extract", "check"),
    "Is it right on every input? Can it be made so?": ("prove", "repair", "verify"),
    "Does it count? What do its vectors hold?": ("counters", "probe"),
    "Does it know syntax?": ("pairs", "treebank"),
    "What does it look at, and which shortcuts does it take?": (
        "filters",
        "omit",
        "context",
        "stress",
        "cues",
    ),
    "Models, experiments and results": ("train", "compile", "card", "reproduce", "sweep", "report"),
}


def build_app() -> App:
    app = App(
        name="seqaudit",
        help=seqaudit.__doc__,
        version=seqaudit.__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        group_commands=Group("Help", sort_key=len(_COMMANDS)),
    )
    for place, (heading, names) in enumerate(_COMMANDS.items()):
        group = Group(heading, sort_key=place)
        for order, name in enumerate(names):
            function = getattr(import_module(f"seqaudit.cli.commands.{name}"), name)
            app.command(function, group=group, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        app = build_app()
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
        traceback.print_exc()
        _complain("this is a bug in seqaudit. Please report it, with the lines above.")
        return 3


def _complain(message: str) -> None:
    from seqaudit.automata.notation import visible

    print("seqaudit:", "\n".join(map(visible, message.split("\n"))), file=sys.stderr)
