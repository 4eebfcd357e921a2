"""`assert_conforms`: an audit as one line of a test suite."""

from collections.abc import Iterator, Sequence
from typing import Any

from seqaudit.commands.base.options import DataSource, PathLike
from seqaudit.commands.check.result import CheckResult, PropertiesResult
from seqaudit.commands.check.run import check
from seqaudit.commands.common.positions_view import place_of, with_tag_names
from seqaudit.commands.common.properties_options import properties_file
from seqaudit.commands.common.properties_view import fault_sentence, verdict_sentences
from seqaudit.commands.prove.result import ProvedProperties, ProveResult
from seqaudit.commands.prove.run import prove
from seqaudit.core.errors import InputError
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.reporting import phrases
from seqaudit.reporting.document import plain_text


def assert_conforms(
    model: object,
    spec: object = None,
    *,
    properties: PathLike | None = None,
    data: DataSource | None = None,
    proof: bool = False,
    examples: ExampleSource | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 10,
    seed: int = 0,
    **model_options: Any,
) -> CheckResult | PropertiesResult | ProveResult | ProvedProperties:
    """Raise `AssertionError`, with the fault shown, if a model contradicts a specification.

    Args:
        spec: A SPEC, or a properties file.
        properties: A properties file, of which none may fail or be left without a case.
        proof: Also fail unless `prove` succeeds. By default any model can be tested, and passing
            means only that `check` found nothing within the budget.

    The other arguments are those of `check`.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    shared = {"examples": examples, "threshold": threshold, "max_length": max_length}
    options: dict[str, Any] = {
        **shared,
        "within": within,
        "budget": budget,
        "seed": seed,
        **model_options,
    }
    if (file := properties_file(spec, properties)) is not None:
        spec, options["properties"] = None, file
    elif spec is None:
        raise InputError("`assert_conforms` needs a spec, or a file as `properties`.")
    if data is not None:
        options["data"] = data
    result = prove(model, spec, **options) if proof else check(model, spec, max_faults=1, **options)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if not result.failed:
        return result
    if not isinstance(result, CheckResult | ProveResult):
        raise AssertionError("\n".join([result.conclusion, *_property_lines(result.properties)]))
    facts = result.model if isinstance(result, CheckResult) else result.network
    separator = phrases.separator_of(facts.alphabet)
    lines = [
        f"  {plain_text(phrases.word(fault.word, separator))}{place_of(fault)}: the model says "
        f"{phrases.label(fault.model)} (margin {fault.margin:.2f}), "
        f"expected {phrases.label(fault.expected)}"
        for fault in with_tag_names(result.faults, facts.class_names)
    ]
    raise AssertionError("\n".join([result.conclusion, *lines]))


def _property_lines(verdicts: Sequence[PropertyVerdict]) -> Iterator[str]:
    for verdict in verdicts:
        if not verdict.passes:
            sentences = [*map(fault_sentence, verdict.faults), *verdict_sentences(verdict)]
            yield f"  {verdict.name}: {' '.join(sentences)}"
