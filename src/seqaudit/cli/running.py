"""What every command does around its function: show progress, print the conclusion, and save."""

import io
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqaudit.cli.collector import collecting
from seqaudit.cli.pipes import until_the_pipe_closes
from seqaudit.commands.base.catalogue import options_of, run_of
from seqaudit.commands.base.declaring import checked
from seqaudit.commands.base.input_paths import paths_in
from seqaudit.commands.base.options import RESULTS
from seqaudit.core.budget import progress_to

if TYPE_CHECKING:
    from rich.console import Console

    from seqaudit.commands.base.result import Result

_LOG_EVERY = 2.0  # seconds between lines of progress where there is no terminal to redraw


def run_command(command: str, given: dict[str, Any], out: Path | None) -> int:
    """Run a command on the options of a command line, save its result, and give the exit status."""
    from seqaudit.automata.notation import visible

    options = checked(options_of(command), command, (), given)
    out = out or options.default_folder()
    inputs = paths_in([value for name, value in given.items() if name != "cache"])
    with _claimed_folder(command, out, inputs) as folder, _plain_warnings(), ExitStack() as ending:
        with _progress("loading"):
            run = run_of(command)
            with collecting():
                result = run(options.working_in(folder))
            ending.enter_context(_uninterrupted())
        try:
            _print(result.bound_for(folder))
        finally:
            with _progress("writing the report"):
                result.save(folder)
    with until_the_pipe_closes():
        print(f"\nReport: {visible(str(folder / 'report.html'))}")
    return result.exit_status


def _print(result: "Result") -> None:
    from rich.console import Console

    from seqaudit.reporting.terminal import print_document

    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every symbol
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    with until_the_pipe_closes():
        print_document(result.document(), console)


@contextmanager
def _claimed_folder(command: str, out: Path | None, inputs: list[Path]) -> Iterator[Path]:
    """Two runs that start in the same second may pick the same new folder. One picks again."""
    from seqaudit.commands.base.writer import FolderInUseError, claimed

    with ExitStack() as stack:
        while True:
            folder = out or new_folder(command)
            try:
                stack.enter_context(claimed(folder, command, inputs))
                break
            except FolderInUseError:
                if out:
                    raise
        yield folder


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """A warning is one line with no source code, and its control characters are spelt out."""
    from seqaudit.automata.notation import visible

    def as_line(message: Warning | str, *_: object, **__: object) -> str:
        return f"seqaudit: warning: {visible(str(message))}\n"

    before, warnings.formatwarning = warnings.formatwarning, as_line
    try:
        yield
    finally:
        warnings.formatwarning = before


def new_folder(command: str) -> Path:
    stem = RESULTS / f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (stem if number == 1 else Path(f"{stem}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _progress(first: str) -> Iterator[None]:
    from rich.console import Console

    from seqaudit.automata.notation import visible

    console, logged = Console(stderr=True), time.monotonic()

    def log(text: str) -> None:
        nonlocal logged
        if time.monotonic() - logged > _LOG_EVERY:
            print(f"... {visible(text)}", file=sys.stderr)
            logged = time.monotonic()

    with _spinner(first, console) if console.is_terminal else progress_to(log):
        yield


@contextmanager
def _spinner(first: str, console: "Console") -> Iterator[None]:
    from rich.progress import (
        BarColumn,
        Progress,
        SpinnerColumn,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    from seqaudit.automata.notation import visible

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task(first)

    def show(text: str) -> None:
        bar.update(task, description=visible(text))

    def show_share(share: float) -> None:
        if len(bar.columns) == len(columns):  # only work whose size is known gets a bar
            bar.columns = (*columns[:2], BarColumn(), TaskProgressColumn(), columns[2])
        bar.update(task, completed=100 * share)

    with bar, progress_to(show, show_share):
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A Ctrl-C that comes while the result is being printed or written must not lose it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
