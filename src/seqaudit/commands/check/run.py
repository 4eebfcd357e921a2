"""`check`: words on which a model contradicts a specification."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.check.exact import compare_exactly
from seqaudit.commands.check.options import Options
from seqaudit.commands.check.result import CheckResult, PropertiesResult
from seqaudit.commands.common.properties_options import properties_file
from seqaudit.commands.common.search_inputs import SearchInputs
from seqaudit.commands.common.search_results import (
    LARGEST_KEPT_SPEC,
    ExamplePositions,
    Positions,
    SearchFigures,
)
from seqaudit.commands.common.search_strangers import open_search_against
from seqaudit.commands.common.spec import name_of, open_reference
from seqaudit.commands.common.state_map_data import state_map_of
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.faults.report import FaultReport
from seqaudit.instruments.extraction.reference import Reference
from seqaudit.instruments.extraction.search.positions import lockstep_for, survey
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.compute.torch_modes import full_precision, inference_mode


@command(Options)
@full_precision()
def check(options: Options) -> CheckResult | PropertiesResult:
    at_least(1, max_faults=options.max_faults)
    if (path := properties_file(options.spec, options.properties)) is not None:
        from seqaudit.commands.check.properties import check_properties  # slow to import

        return check_properties(options, path)
    if options.spec is None:
        raise InputError("Say what the model should do, with --spec or --properties.")
    if options.data is not None or options.text_column is not None:
        raise InputError("--data and --text-column go with --properties. Here, give --examples.")
    return _check_spec(options)


def _check_spec(options: Options) -> CheckResult:
    given = open_search_against(options, options.spec)
    reference = open_reference(options.spec, given.oracle, options.of_model(), options.device)
    exact = compare_exactly(
        given.oracle.model, reference, given.domain, options.spec, options.max_faults
    )
    if exact is None:
        found, positions = _search(given, reference, options.max_faults)
        comparison = None
    else:
        (found, comparison), positions = exact, None

    def figures() -> SearchFigures | None:
        if (
            comparison
            or reference.automaton is None
            or reference.automaton.size > LARGEST_KEPT_SPEC
        ):
            return None
        spec = reference.automaton.minimized()
        return SearchFigures(spec_automaton=spec, state_map=state_map_of(given, spec, found.faults))

    own = {"spec": name_of(options.spec), "max_faults": options.max_faults}
    result = CheckResult(
        **dict(found),
        stop_reason=found.search.stop_reason,
        positions=positions,
        comparison=comparison,
        model=given.model_facts(),
        run=given.run(own, {"spec": options.spec}),
    )
    return result.attach(figure_data=figures)


@inference_mode()
def _search(
    given: SearchInputs, reference: Reference, max_faults: int
) -> tuple[FaultReport, Positions | None]:
    lockstep = lockstep_for(given.oracle, reference, given.domain.up_to(reference.longest))
    seeds, positions = given.examples, None
    if isinstance(tagger := given.oracle.model, Tagger):
        seeds = seeds[seeds.lengths <= lockstep.domain.cap(seeds.longest)]
        seen = survey(lockstep, seeds)
        seeds = Words.stack([seen.suspects, seeds])
        longest = min(filter(None, [tagger.longest, reference.longest]), default=None)
        judged = ExamplePositions(positions=seen.positions, wrong=seen.wrong)
        positions = Positions.of(tagger, longest, judged)
    return find_faults(lockstep, seeds, given.rng, max_faults), positions
