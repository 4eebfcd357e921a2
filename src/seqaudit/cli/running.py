"""What every command does around its function: show progress, save, and print the conclusion."""

import io
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any

import seqaudit
from seqaudit.commands.base.catalogue import options_of
from seqaudit.commands.base.declaring import checked
from seqaudit.core.budget import progress_to
from seqaudit.core.errors import InputError

RESULTS = Path("seqaudit-results")

_LOG_EVERY = 2.0  # seconds between lines of progress where there is no terminal to redraw


def run_declared(command: str, given: dict[str, Any], out: Path | None) -> int:
    """Run a command on the options of a command line."""
    declared = options_of(command)
    options = checked(declared, command, (), given)
    folder = out or options.default_folder() or new_folder(command)
    if any(each.name == "checkpoint" for each in fields(declared)):
        given = given | {"checkpoint": folder}
    if kept := [name for name in declared.KEEPS if (folder / name).exists()]:
        what = "a model" if kept[0].endswith(".safetensors") else kept[0]
        raise InputError(f"{folder} already holds {what}. Choose another folder, or delete it.")
    return run_command(command, folder, lambda: getattr(seqaudit, command)(**given))


def run_command(command: str, out: Path | None, call: Callable[[], Any]) -> int:
    """Run `call`, save its result under `out` or a new folder, and give the exit status."""
    from rich.console import Console
    from rich.text import Text

    from seqaudit.commands.base.writer import check_folder
    from seqaudit.reporting.terminal import print_document

    check_folder(out or new_folder(command), command)
    with _progress() as show:
        result = call()
        show("writing the report")
        with _uninterrupted():
            folder = result.save(out or new_folder(command))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every symbol
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    print_document(result.document(), console)
    console.print(Text(f"\nReport: {folder / 'report.html'}"), soft_wrap=True)
    return result.exit_status


def new_folder(command: str) -> Path:
    stem = RESULTS / f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (stem if number == 1 else Path(f"{stem}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        SpinnerColumn,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    from seqaudit.automata.notation import visible

    console = Console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, logged = bar.add_task("loading"), time.monotonic()

    def show(text: str) -> None:
        nonlocal logged
        bar.update(task, description=visible(text))
        if not console.is_terminal and time.monotonic() - logged > _LOG_EVERY:
            print(f"... {visible(text)}", file=sys.stderr)
            logged = time.monotonic()

    def show_share(share: float) -> None:
        if len(bar.columns) == len(columns):  # only work whose size is known gets a bar
            bar.columns = (*columns[:2], BarColumn(), TaskProgressColumn(), columns[2])
        bar.update(task, completed=100 * share)

    with bar, progress_to(show, show_share):
        yield show


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A Ctrl-C that comes while the result is being written must not lose it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
