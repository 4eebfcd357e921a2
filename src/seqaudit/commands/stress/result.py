from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.core.budget import StopReason
from seqaudit.instruments.stress.result_types import (
    Consistency,
    Flips,
    Inferences,
    Scores,
)


class StressResult(Result):
    """A test that was not run is null."""

    command: str = "stress"
    stop_reason: StopReason
    """`exhausted`; `budget` if the search for flips ran out of time; or `interrupted`."""
    labelled: Scores | None = None
    """Accuracy on the data as it is, by label and by category."""
    substitutions: Inferences | Consistency | None = None
    """Tests made by replacing one word. Its field `expects` tells the two kinds apart."""
    flips: Flips | None = None
    """The fewest meaning-keeping edits that change an answer."""
    data: DataFacts
    """The data, as it was read."""
    model: ModelFacts | None = None
    """The model that was tested, if any."""
    notes: Sequence[str] = ()
    """On options that had no effect."""

    @property
    def citation(self) -> str:
        if self.substitutions is None:
            return ""
        return (
            "Glockner, Shwartz and Goldberg, Breaking NLI Systems with Sentences that Require "
            "Simple Lexical Inferences, ACL 2018."
        )

    def headlines(self) -> Mapping[str, Headline]:
        return {
            "accuracy": self.labelled.accuracy.share if self.labelled else None,
            "majority": self.labelled.majority.accuracy if self.labelled else None,
            "substitutions": self.substitutions.made if self.substitutions else None,
            "flipped": self.flips.flipped.share if self.flips else None,
        }

    def table(self) -> Iterable[Mapping[str, Any]]:
        """The failures that the result keeps, or without a model the tests that were made."""
        made = self.substitutions
        tests = {
            "labelled": self.labelled,
            "substitutions": made.scores if isinstance(made, Inferences) else made,
            "flips": self.flips,
        }
        cases = {name: test.failures for name, test in tests.items() if test}
        if isinstance(made, Inferences) and made.examples:
            cases["substitutions"] = made.examples
        return [{"test": name, **case.model_dump()} for name in cases for case in cases[name]]
