"""`cues`: the shortcuts that a data set allows, and whether a model takes them."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.commands.common.task_inputs import (
    facts_of,
    open_data,
    open_reader,
    run_of,
    warn_of_idle,
)
from seqaudit.commands.cues.options import Options
from seqaudit.commands.cues.result import CuesResult
from seqaudit.core.budget import Budget
from seqaudit.core.options import at_least
from seqaudit.instruments.cues.audit import audit_cues
from seqaudit.models.compute.torch_modes import full_precision


@command(Options)
@full_precision()
def cues(options: Options) -> CuesResult:
    at_least(1, min_count=options.min_count, max_cues=options.max_cues, sample=options.sample)
    at_least(0, seed=options.seed)
    clock = Budget()
    data = open_data(
        options.data,
        options.text_column,
        options.label_column,
        options.label_map,
        choices=options.choice_column,
    )
    _ = data.gold  # This refuses data without labels, before a model is loaded.
    model = open_reader(options.model, options, options.device)
    notes = warn_of_idle(options, "without a model", "sample", "device") if model is None else []
    audit = audit_cues(
        data,
        model,
        asked=[options.cue] if isinstance(options.cue, str) else list(options.cue or ()),
        tokens=options.tokens,
        min_count=options.min_count,
        max_cues=options.max_cues,
        sample=options.sample,
        seed=options.seed,
    )
    return CuesResult(
        **dict(audit),
        data=DataFacts.of(data),
        model=facts_of(model),
        notes=notes,
        run=run_of(options.recorded(), clock.elapsed, data, model),
    )
