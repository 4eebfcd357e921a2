from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.instruments.cues.result_types import CueAudit


class CuesResult(CueAudit, Result):
    command: str = "cues"
    data: DataFacts
    """The data, as it was read."""
    model: ModelFacts | None = None
    """The model that was tried, if any."""
    notes: Sequence[str] = ()
    """On options that had no effect."""

    __hash__ = Result.__hash__

    @property
    def citation(self) -> str:
        return (
            "Niven and Kao, Probing Neural Network Comprehension of Natural Language Arguments, "
            "ACL 2019."
        )

    def headlines(self) -> Mapping[str, Headline]:
        first = self.cues[0] if self.cues else None
        return {
            "cues": self.search.found,
            "first_cue": first.cue if first else None,
            "productivity": first.productivity if first else None,
            "coverage": first.coverage if first else None,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [{"cue": cue.cue, **cue.model_dump()} for cue in self.cues]
