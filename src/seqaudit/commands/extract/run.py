"""`extract`: the rule that a model follows, and the words on which it breaks it."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.common.load import open_any
from seqaudit.commands.extract.options import Options
from seqaudit.commands.extract.result import (
    ExtractResult,
    ProbabilisticResult,
    RuleResult,
    SurrogateResult,
    WeightedLanguageResult,
)
from seqaudit.commands.extract.rule import extract_rule
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.models.compute.batches import full_precision
from seqaudit.models.recurrent.language_acceptor import LanguageAcceptor

__all__ = ["ExtractResult", "extract"]


@command(Options)
@full_precision()
def extract(
    options: Options,
) -> RuleResult | SurrogateResult | ProbabilisticResult | WeightedLanguageResult:
    at_least(
        1,
        max_states=options.max_states,
        max_lines=options.max_lines,
        max_exceptions=options.max_exceptions,
    )
    if options.label_map is not None and options.examples is None:
        raise InputError("--label-map renames the labels of the examples. Give --examples.")
    opened = open_any(options.model, options.of_model())
    if options.method == "weighted":
        from seqaudit.commands.extract.weighted import extract_weighted  # slow to import

        return extract_weighted(options, opened)
    if isinstance(opened, LanguageAcceptor) and options.threshold is None:
        from seqaudit.commands.extract.probabilistic import extract_probabilistic  # slow to import

        return extract_probabilistic(options, opened)
    return extract_rule(options, opened)
