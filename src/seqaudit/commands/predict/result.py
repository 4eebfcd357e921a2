import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self

from pydantic import PrivateAttr, computed_field

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result, as_json
from seqaudit.instruments.prediction.outcome import Answer, Outcome

Rows = Callable[[], Iterable[Mapping[str, Any]]]


class PredictResult(Outcome, Result):
    """The predictions stay on disk until they are asked for, as there may be millions."""

    command: str = "predict"
    model: ModelFacts
    per_symbol: bool
    """Whether there is an answer for each symbol."""
    first_predictions: Sequence[Answer]
    """Those that the report shows."""

    _rows: Rows = PrivateAttr(tuple)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def predictions(self) -> Sequence[Answer]:
        """One for each row of the data, in its order."""
        return [Answer.model_validate(row) for row in self._rows()]

    def with_rows(self, rows: Rows) -> Self:
        self._rows = rows
        return self

    def headlines(self) -> Mapping[str, Headline]:
        return {
            "rows": self.rows,
            "accuracy": self.accuracy.share if self.accuracy else None,
            "largest_error": self.comparison.largest if self.comparison else None,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        return self._rows()

    def to_dict(self) -> dict[str, Any]:
        return self._summary() | {"predictions": list(self._rows())}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], figure_data: object = None) -> Self:
        return cls.model_validate(fields).with_rows(partial(iter, fields.get("predictions", ())))

    def json_content(self) -> Iterator[str]:
        yield as_json(self._summary()).removesuffix("\n}\n") + ',\n "predictions": ['
        separator = "\n  "
        for row in self._rows():
            yield separator + json.dumps(row)
            separator = ",\n  "
        yield "\n ]\n}\n"

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        state["__pydantic_private__"]["_rows"] = list(self._rows()).copy
        return state

    def _summary(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"predictions"})
