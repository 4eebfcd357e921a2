"""`assert_conforms`: an audit as one line of a test suite."""

from typing import Any

from seqaudit.commands.check.result import CheckResult
from seqaudit.commands.check.run import check
from seqaudit.commands.common.positions_view import place_of, with_tag_names
from seqaudit.commands.prove.result import ProveResult
from seqaudit.commands.prove.run import prove
from seqaudit.data.examples import ExampleSource
from seqaudit.reporting import phrases
from seqaudit.reporting.document import plain_text


def assert_conforms(
    model: object,
    spec: object,
    *,
    proof: bool = False,
    examples: ExampleSource | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 10,
    seed: int = 0,
    **model_options: Any,
) -> CheckResult | ProveResult:
    """Raise `AssertionError`, with the fault shown, if a model contradicts a specification.

    Args:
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
    result = prove(model, spec, **options) if proof else check(model, spec, max_faults=1, **options)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if not result.failed:
        return result
    facts = result.model if isinstance(result, CheckResult) else result.network
    separator = phrases.separator_of(facts.alphabet)
    lines = [
        f"  {plain_text(phrases.word(fault.word, separator))}{place_of(fault)}: the model says "
        f"{phrases.label(fault.model)} (margin {fault.margin:.2f}), "
        f"expected {phrases.label(fault.expected)}"
        for fault in with_tag_names(result.faults, facts.class_names)
    ]
    raise AssertionError("\n".join([result.conclusion, *lines]))
