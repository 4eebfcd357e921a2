"""How the two sentences of a pair are to be scored."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from seqaudit.core.errors import InputError

if TYPE_CHECKING:
    from seqaudit.models.capabilities.scorer import Scorer

Method = Literal["sentence", "prefix", "masked-word"]
Pll = Literal["word-l2r", "original"]
Protocol = Literal["goldberg"]
Reduction = Literal["sum", "mean"]


@dataclass(frozen=True)
class Plan:
    """The options of `seqaudit.pairs`. What is None is settled for each model."""

    method: Method | None = None
    pll: Pll | None = None
    protocol: Protocol | None = None
    reduction: Reduction = "sum"
    score_end: bool = False
    word_boundary: bool = False
    drop_is_are: bool = False

    def __post_init__(self) -> None:
        is_whole = self.protocol is None and self.method in (None, "sentence")
        if self.protocol and self.method == "sentence":
            raise InputError("--protocol goldberg compares one word: use masked-word or prefix.")
        for flag, is_given in (("--pll", self.pll), ("--score-end", self.score_end)):
            if is_given and not is_whole:
                raise InputError(f"{flag} applies to whole sentences only (--method sentence).")
        if self.word_boundary and (self.method != "prefix" or self.protocol):
            raise InputError("--word-boundary needs --method prefix, and no --protocol.")

    def for_model(self, scorer: "Scorer") -> "Plan":
        name, masked = scorer.description.source, scorer.mask is not None
        usual: Method = "masked-word" if masked else "prefix"
        method = self.method or (usual if self.protocol else "sentence")
        if method == "masked-word" and not masked:
            raise InputError(
                f"{name} reads from left to right, and has no mask. Use --method prefix to "
                "compare one word."
            )
        if self.score_end and scorer.end is None:
            raise InputError(f"--score-end cannot be applied: {name} predicts no end of a text.")
        if self.word_boundary and (masked or not (scorer.is_recurrent or scorer.word_starts)):
            raise InputError(
                f"--word-boundary needs a causal model whose tokens show where words begin, which "
                f"{name} is not."
            )
        pll = (self.pll or "word-l2r") if masked and method == "sentence" else None
        return replace(self, method=method, pll=pll)
