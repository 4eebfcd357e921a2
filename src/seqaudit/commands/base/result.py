"""What every command returns: a frozen, typed value that writes and draws nothing until asked."""

import html
import json
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PrivateAttr

from seqaudit.commands.base.input_paths import paths_in
from seqaudit.commands.base.provenance import ModelFacts, Run
from seqaudit.commands.base.writer import write_figures, write_result
from seqaudit.core.files import Content, PathLike
from seqaudit.core.records import Record
from seqaudit.reporting.document import Document, plain_text, spans_of

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

FORMAT = 1

FOLDER = "FOLDER"
"""In a suggested command, it stands for the folder into which the result is saved."""

Headline = bool | int | float | str | None


class Result(Record):
    """The outcome of a command. Its attributes are the fields of `result.json`."""

    FIGURE_DATA: ClassVar[type[Record] | None] = None
    """The type of what only the report's figures need. The view then takes it too, or None."""

    format: int = FORMAT
    """The version of the format."""
    command: str
    run: Run

    _make_files: Callable[[], Mapping[str, Content]] = PrivateAttr(dict)
    _make_figure_data: Callable[[], Record | None] | None = PrivateAttr(None)
    _figure_data: Record | None = PrivateAttr(None)
    _folder: str = PrivateAttr(FOLDER)

    # What a command's own result says of itself.

    @property
    def failed(self) -> bool:
        """Whether the command line exits with status 1."""
        return False

    @property
    def citation(self) -> str:
        """The published method that was used. Empty if it is seqaudit's own."""
        return ""

    @property
    def made_by(self) -> str:
        """The command that gives it, which may give results of several kinds."""
        return self.command

    def headlines(self) -> Mapping[str, Headline]:
        """The few figures by which results of this command are compared."""
        return {}

    def table(self) -> Iterable[Mapping[str, Any]]:
        """The rows of its main table."""
        return [self.headlines()]

    def model_facts(self) -> Sequence[ModelFacts]:
        facts = getattr(self, "model", None)
        return [facts] if isinstance(facts, ModelFacts) else []

    def attach(
        self,
        files: Callable[[], Mapping[str, Content]] = dict,
        figure_data: Callable[[], Record | None] | None = None,
    ) -> Self:
        """How to make the folder's other files, and the figures' data, should they be wanted."""
        self._make_files, self._make_figure_data = files, figure_data
        return self

    # What users call.

    @property
    def conclusion(self) -> str:
        """The answer in a plain sentence or two."""
        return plain_text(self.document().conclusion)

    @property
    def exit_status(self) -> int:
        """The status with which the command line would exit."""
        return 130 if getattr(self, "stop_reason", None) == "interrupted" else int(self.failed)

    def to_dict(self) -> dict[str, Any]:
        """What `result.json` holds."""
        return self.model_dump(mode="json")

    def to_frame(self) -> "pandas.DataFrame":
        """Its main table, such as the faults, as a pandas data frame."""
        from seqaudit.core.extras import import_extra

        return import_extra("pandas", "pandas", "A data frame").json_normalize(list(self.table()))

    def figures(self) -> list["Figure"]:
        """The report's charts, as matplotlib figures."""
        from seqaudit.reporting.exporting import charts_of

        return charts_of(self.document(with_figures=True))

    def save_figures(self, directory: PathLike, format: str = "pdf") -> list[Path]:
        """Write the report's charts and drawings as `pdf` or `svg` files. Gives their paths."""
        from seqaudit.reporting.exporting import figure_files

        files = figure_files(self.document(with_figures=True), format)
        return write_figures(Path(directory), self.command, files)

    def save(self, directory: PathLike) -> Path:
        """Write `result.json`, `report.html` and the command's other files. Gives the folder."""
        self.bound_for(directory)
        files = {"result.json": self.json_content(), **self._make_files()}
        if (data := self.figure_data()) is not None:
            files["figures.json"] = as_json({"format": FORMAT, **data.model_dump(mode="json")})
        files["report.html"] = self.page()
        # Only the command line names a run's inputs beforehand. In Python, this record must do.
        inputs = paths_in([self.run.options, [model.source for model in self.model_facts()]])
        return write_result(Path(directory), self.made_by, files, inputs)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], figure_data: object = None) -> "Result":
        """From what `result.json`, and perhaps `figures.json`, hold."""
        result = cls.model_validate(fields)
        if figure_data and cls.FIGURE_DATA is not None:
            result._figure_data = cls.FIGURE_DATA.model_validate(figure_data)
        return result

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        """The JSON Schema of this command's `result.json`."""
        return cls.model_json_schema(mode="serialization")

    # How it is shown and stored.

    def document(self, *, with_figures: bool = False) -> Document:
        view = import_module(f"seqaudit.commands.{self.command}.view")
        if self.FIGURE_DATA is None:
            document = view.document(self)
        else:
            document = view.document(self, self.figure_data() if with_figures else None)
        models = self.model_facts()
        caveats = [
            caveat if len(models) == 1 else f"{model.source}: {caveat}"
            for model in models
            for caveat in model.caveats
        ]
        if not caveats:
            return document
        return replace(
            document, conclusion=[*spans_of(document.conclusion), " ", " ".join(caveats)]
        )

    def bound_for(self, directory: PathLike) -> Self:
        """Say where it will be saved, for the commands that it suggests."""
        self._folder = os.fspath(directory)
        return self

    def with_folder(self, line: str) -> str:
        """A suggested command with its real folder, once the result has been saved."""
        words = shlex.split(line)
        return shlex.join(
            self._folder + word.removeprefix(FOLDER) if word.split("/")[0] == FOLDER else word
            for word in words
        )

    def other_files(self) -> Mapping[str, Content]:
        """Those beside `result.json` and the report, by name, as `save` would write them."""
        return self._make_files()

    def figure_data(self) -> Record | None:
        if self._make_figure_data is not None:
            self._figure_data, self._make_figure_data = self._make_figure_data(), None
        return self._figure_data

    def page(self) -> str:
        from seqaudit.reporting.page import render_page

        return render_page(self.document(with_figures=True))

    def json_content(self) -> Content:
        return as_json(self.to_dict())

    def __getstate__(self) -> dict[Any, Any]:
        """A pickle holds the files themselves, and not the model that would make them."""
        self.figure_data()
        made = self._make_files().items()
        files = {name: x if isinstance(x, str | bytes) else "".join(x) for name, x in made}
        state = super().__getstate__()
        private = state["__pydantic_private__"] | {"_make_files": files.copy}
        return state | {"__pydantic_private__": private}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.command, self.run.seconds))

    def __repr__(self) -> str:
        return f"<seqaudit {self.command}: {self.conclusion}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        looks = "width:100%;height:640px;border:0;resize:vertical"
        return f'<iframe style="{looks}" srcdoc="{html.escape(self.page())}"></iframe>'


def as_json(fields: Mapping[str, Any]) -> str:
    """One field a line: easy to scan, without a line for every transition."""
    encode = json.JSONEncoder(allow_nan=False).encode
    lines = [f" {encode(name)}: {encode(value)}" for name, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"
