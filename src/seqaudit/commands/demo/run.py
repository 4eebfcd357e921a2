"""`demo`: the main job on the e-mail validator that comes with the package."""

from copy import copy
from dataclasses import replace
from pathlib import Path

from seqaudit.automata.languages import EMAIL
from seqaudit.commands.check.run import check
from seqaudit.commands.common.dict_result import Result
from seqaudit.commands.common.load import load
from seqaudit.commands.common.search_inputs import open_audit
from seqaudit.commands.common.state_map_data import state_map_figure
from seqaudit.commands.extract.run import extraction_fields, rule_files, run_extraction

_FOLDER = Path(__file__).parents[2] / "bundled" / "email"
_LONGEST = 24  # about the longest word that it was trained on


def demo(*, seed: int = 0) -> Result:
    """Extract the rule of a network that is perfect on its test set, and check it for faults."""
    model = copy(load(_FOLDER))
    model.description = replace(model.description, source="the bundled e-mail validator")
    examples = _FOLDER / "test.tsv"
    audit = open_audit(
        model,
        {},
        examples=examples,
        threshold=None,
        max_length=_LONGEST,
        within=None,
        seconds=8,
        seed=seed,
        device="cpu",
    )
    found = run_extraction(audit, "rule", 100, 10)
    fields = extraction_fields(audit, found)
    if found.stop_reason != "interrupted":
        checked = check(
            model,
            "email",
            examples=examples,
            max_faults=12,
            max_length=_LONGEST,
            budget=4,
            seed=seed,
        ).to_dict()
        fields["faults"] = checked["faults"]
        fields["check"] = {"spec": EMAIL, **{key: checked[key] for key in ("families", "search")}}
        if checked["stop_reason"] == "interrupted":
            fields["stop_reason"] = "interrupted"
    fields |= audit.provenance({"method": "rule", "examples": "its test set"})
    return Result(
        "demo",
        fields,
        files=lambda: rule_files(found.automaton),
        figures=lambda: state_map_figure(audit, found.automaton, found.exceptions),
    )
