from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.instruments.filters.result_types import FilterFindings


class FiltersResult(FilterFindings, Result):
    command: str = "filters"
    unknown_share: float
    """The share of the fitted texts' tokens that the model reads as its unknown token."""
    data: DataFacts
    """The data, as it was read."""
    notes: Sequence[str]
    """On how the texts were divided, and which were left out."""
    model: ModelFacts
    """The model, as it was run."""

    __hash__ = Result.__hash__

    @property
    def citation(self) -> str:
        return (
            "Jacovi, Sar Shalom and Goldberg, Understanding Convolutional Neural Networks for "
            "Text Classification, BlackboxNLP 2018."
        )

    def headlines(self) -> Mapping[str, Headline]:
        return {
            "accuracy": self.accuracy.accuracy if self.accuracy else None,
            "thresholds": self.summary.with_threshold,
            "droppable": self.no_cost.dropped if self.no_cost else None,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        """A row for each filter, with its strongest n-gram."""
        lists = {"best_possible", "top", "slots", "families", "negatives"}
        return [
            {
                **each.model_dump(exclude=lists, exclude_none=True),
                "strongest": each.top[0].words if each.top else None,
            }
            for each in self.filters
        ]
