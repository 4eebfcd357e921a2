"""`check`: words on which a model contradicts a specification."""

from typing import Unpack

import torch

from seqaudit.automata.formats.json_table import to_dict
from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.commands.common.load import ModelKeywords, open_any
from seqaudit.commands.common.search_inputs import at_least_one, open_audit
from seqaudit.commands.common.spec import name_of, open_reference
from seqaudit.commands.common.state_map_data import state_map_figure
from seqaudit.core.words import Words
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.search.positions import lockstep_for, survey
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.compute.batches import full_precision

_LARGEST_DRAWN = 200  # states


@full_precision()
def check(
    model: object,
    spec: object,
    *,
    examples: ExampleSource | None = None,
    max_faults: int = 20,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 10,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Search for words on which a model contradicts a specification.

    A tagger or a next-event model is judged at every position. Its specification gives the answer
    after each prefix or, as a function or another tagger, a list of answers for the whole word.

    Args:
        model: Anything that `load` takes or gives.
        spec: An automaton file, a built-in name, `regex:PATTERN`, `file.py:name`, `model:MODEL`,
            a function of one word, a loaded model, or an automaton as a dict.
        examples: A file or a list of words. They are tried first, and then varied.
        max_faults: Stop with this many faults in hand.
        threshold: The probability above which the model accepts.
        max_length: Consider only words up to this length.
        within: Consider only words that this SPEC accepts.
        budget: The most seconds to search for.
    """
    at_least_one("--max-faults", max_faults)
    audit = open_audit(
        open_any(model, model_options),
        model_options,
        examples=examples,
        threshold=threshold,
        max_length=max_length,
        within=within,
        seconds=budget,
        seed=seed,
        device=device,
    )
    reference = open_reference(spec, audit.oracle, model_options, device)
    with torch.inference_mode():
        lockstep = lockstep_for(audit.oracle, reference, audit.domain.up_to(reference.longest))
        seeds, positions = audit.examples, {}
        if isinstance(tagger := audit.oracle.model, Tagger):
            seeds = seeds[seeds.lengths <= lockstep.domain.cap(seeds.longest)]
            seen = survey(lockstep, seeds)
            seeds = Words.stack([seen.suspects, seeds])
            positions = audit.position_fields(
                longest=min(filter(None, [tagger.longest, reference.longest]), default=None),
                examples={"positions": seen.positions, "wrong": seen.wrong},
            )
        findings = find_faults(lockstep, seeds, audit.rng, max_faults)

    def figures() -> Fields:
        automaton = reference.automaton
        if automaton is None or automaton.size > _LARGEST_DRAWN:
            return {}
        smallest = automaton.minimized()
        return {"spec_automaton": to_dict(smallest), **state_map_figure(audit, smallest, findings)}

    fields = {
        "stop_reason": findings.stop_reason,
        **findings.to_dict("faults"),
        **positions,
        **audit.provenance({"spec": name_of(spec), "max_faults": max_faults}, {"spec": spec}),
    }
    return Result("check", fields, failed=bool(findings.families), figures=figures)
