"""`report`: saved results drawn again, alone or side by side."""

import os
from collections.abc import Sequence

from seqaudit.commands.common.dict_headlines import headlines_of
from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.commands.common.dict_views import document_of
from seqaudit.commands.report.stored import read_figures, read_result
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.reporting.page import render_page

MOST_RESULTS = 500


class Redrawn(Result):
    def _page(self) -> str:
        try:
            return super()._page()
        except _DAMAGE:
            for entry, figures in zip(
                self._fields["results"], self._figures["figures"], strict=True
            ):
                _check(entry, figures, drawn=True)
            raise


# What a view raises on fields that are missing, or of another type than it was given.
_DAMAGE = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, ImportError)


def report(directories: PathLike | Sequence[PathLike]) -> Result:
    """Draw saved results again, with no model and no data. Several go on one page, compared.

    Args:
        directories: One or more folders that commands wrote.
    """
    clock = Budget()
    folders = [directories] if isinstance(directories, str | os.PathLike) else list(directories)
    folders = list({os.path.realpath(each): each for each in folders}.values())
    if not 1 <= len(folders) <= MOST_RESULTS:
        raise InputError(f"Give from 1 to {MOST_RESULTS} results' folders, not {len(folders):,}.")
    entries = [{"folder": os.fspath(each), "result": read_result(each)} for each in folders]
    figures = [read_figures(each) for each in folders]
    for entry, own in zip(entries, figures, strict=True):
        _check(entry, own, drawn=False)
    fields = {"results": entries, **provenance(None, clock.elapsed, {})}
    return Redrawn("report", fields, figures=lambda: {"figures": figures})


def _check(entry: Fields, figures: Fields, *, drawn: bool) -> None:
    try:
        headlines_of(entry["result"])
        document = document_of(entry["result"], figures)
        if drawn:
            render_page(document)
    except _DAMAGE as error:
        raise InputError(f"The result in {entry['folder']} is damaged ({error!r}).") from error
