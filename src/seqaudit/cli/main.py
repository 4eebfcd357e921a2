"""The `seqaudit` program: find the command, and turn what goes wrong into an exit status."""

import sys
import traceback
from collections.abc import Sequence

import seqaudit
from seqaudit.cli.collector import collect_rarely
from seqaudit.cli.pipes import until_the_pipe_closes
from seqaudit.commands.base.catalogue import command_names, is_command
from seqaudit.core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        collect_rarely()
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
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


def _run(arguments: list[str]) -> int:
    """Each branch imports only what it needs, which keeps the start quick."""
    words = [each for each in arguments if each not in ("--help", "-h")]
    if words and is_command(words[0]):
        from seqaudit.cli.flags import parse_and_run

        return parse_and_run(words[0], arguments)
    if "--version" in words:
        print(seqaudit.__version__)
    elif words:
        raise InputError(f"There is no command {words[0]!r:.60}.{_hint(words[0])} See --help.")
    else:
        from seqaudit.cli.overview import overview

        with until_the_pipe_closes():
            print(overview())
    return 0


def _hint(given: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(given, command_names(), 1)
    return f" Is {close[0]!r} meant?" if close else ""


def _complain(message: str) -> None:
    from seqaudit.automata.notation import visible_lines

    print("seqaudit:", visible_lines(message), file=sys.stderr)
