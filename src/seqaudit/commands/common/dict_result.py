"""What every command returns."""

import html
import json
import math
import os
import platform
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seqaudit import __version__
from seqaudit.commands.base.writer import write_result
from seqaudit.commands.common.dict_views import document_of
from seqaudit.core.files import (
    Content,
    PathLike,
    sha256_of,
)
from seqaudit.reporting.document import Document, plain_text

if TYPE_CHECKING:
    from seqaudit.models.capabilities.classifier import Classifier

FORMAT = 1

Fields = dict[str, Any]


class Result:
    """The outcome of a command. It writes and draws nothing until asked."""

    def __init__(
        self,
        command: str,
        fields: Fields,
        *,
        failed: bool = False,
        files: Callable[[], Mapping[str, Content]] = dict,
        figures: Callable[[], Fields] = dict,
    ) -> None:
        """
        Args:
            fields: The content of `result.json`, with those of `provenance` among them.
            failed: Whether the command should exit with status 1.
            files: Makes further files of the folder, by name.
            figures: Makes data that only the report's figures need.
        """
        self._fields = {"format": FORMAT, "command": command, **fields}
        self._failed = failed
        self._files = files
        self._make_figures = figures

    def to_dict(self) -> Fields:
        """What `result.json` holds."""
        return dict(self._fields)

    def document(self) -> Document:
        return document_of(self._fields)

    @property
    def conclusion(self) -> str:
        """The answer in a plain sentence or two."""
        return plain_text(self.document().conclusion)

    @property
    def exit_status(self) -> int:
        """The status with which the command line would exit."""
        return 130 if self._fields.get("stop_reason") == "interrupted" else int(self._failed)

    def save(self, directory: PathLike) -> Path:
        """Write `result.json`, `report.html` and the command's other files. Gives the folder."""
        files = {"result.json": self._json(), **self._files()}
        if self._figures:
            files["figures.json"] = _as_json({"format": FORMAT, **self._figures})
        files["report.html"] = self._page()
        return write_result(Path(directory), self._fields["command"], files)

    def __repr__(self) -> str:
        return f"<seqaudit {self._fields['command']}: {self.conclusion}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        looks = "width:100%;height:640px;border:0;resize:vertical"
        return f'<iframe style="{looks}" srcdoc="{html.escape(self._page())}"></iframe>'

    def _json(self) -> Content:
        return _as_json(self._fields)

    @cached_property
    def _figures(self) -> Fields:
        return self._make_figures()

    def _page(self) -> str:
        from seqaudit.reporting.page import render_page

        return render_page(document_of(self._fields, self._figures))


def provenance(
    model: "Classifier | None",
    seconds: float,
    options: Mapping[str, object],
    inputs: Mapping[str, object] | None = None,
    *,
    model_sha256: str | None = None,
) -> Fields:
    """The fields `model` and `run`. Those of `inputs` that name files are hashed.

    `model_sha256` is for a model that is no `Classifier`, and so is described by the caller.
    """
    inputs = inputs or {}
    named = {role: os.fspath(v) for role, v in inputs.items() if isinstance(v, str | os.PathLike)}
    hashes = {role: sha256_of(v) for role, v in named.items() if os.path.isfile(v)}  # noqa: PTH113
    fields: Fields = {}
    if model is not None:
        about = model.description
        fields["model"] = {
            **about.to_fields(),
            "alphabet": list(model.alphabet.symbols),
            "class_names": model.class_names and list(model.class_names),
        }
        hashes = {"model": about.sha256, **hashes} if about.sha256 else hashes
    if model_sha256:
        hashes["model"] = model_sha256
    versions = {"seqaudit": __version__, "python": platform.python_version()}
    for name in ("torch", "numpy", "transformers", "onnxruntime", "keras"):
        if name in sys.modules:
            versions[name] = str(sys.modules[name].__version__)
    fields["run"] = {
        "options": {name: _recorded(value) for name, value in {**named, **options}.items()},
        "seconds": round(seconds, 4),
        "versions": versions,
        "sha256": hashes,
    }
    return fields


def data_inputs(files: Iterable[PathLike]) -> dict[str, PathLike]:
    """As `inputs` of `provenance`."""
    return {f"data {n}" if n > 1 else "data": file for n, file in enumerate(files, 1)}


def _recorded(option: object) -> object:
    """An option as JSON can hold it: an endless budget is null, and a `torch.device` its name."""
    option = _plain(option) if isinstance(option, np.generic) else option
    if isinstance(option, float) and not math.isfinite(option):
        return None
    is_json = isinstance(option, str | int | float | list | tuple | dict | None)
    return option if is_json else str(option)


def _as_json(fields: Fields) -> str:
    """One field a line: easy to scan, without a line for every transition."""
    encode = json.JSONEncoder(allow_nan=False, default=_plain).encode
    lines = [f" {encode(name)}: {encode(value)}" for name, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: object) -> object:
    """Callers pass NumPy's numbers, as from a loop over `np.arange`, and fields repeat them."""
    if not isinstance(value, np.generic):
        raise TypeError(f"JSON cannot hold {type(value).__name__}")
    return value.item()
