"""`demo`: the main job on the e-mail validator that comes with the package."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqaudit.automata.languages import EMAIL
from seqaudit.commands.base.declaring import command
from seqaudit.commands.check.run import check
from seqaudit.commands.common.load import load
from seqaudit.commands.demo.options import Options
from seqaudit.commands.demo.result import DemoCheck, DemoResult
from seqaudit.commands.extract.options import Options as ExtractOptions
from seqaudit.commands.extract.rule import extract_rule, rule_files
from seqaudit.core.budget import Budget
from seqaudit.models.compute.batches import full_precision

_FOLDER = Path(__file__).parents[2] / "bundled" / "email"
_LONGEST = 24  # about the longest word that it was trained on


@command(Options)
@full_precision()
def demo(options: Options) -> DemoResult:
    clock, model = Budget(), copy(load(_FOLDER))
    model.description = replace(model.description, source="the bundled e-mail validator")
    shared: dict[str, Any] = {
        "examples": _FOLDER / "test.tsv",
        "max_length": _LONGEST,
        "seed": options.seed,
    }
    rule = extract_rule(ExtractOptions(model, budget=8, **shared), model)
    fields: dict[str, Any] = dict(rule) | {"command": "demo"}
    if rule.stop_reason != "interrupted":
        checked = check(model, "email", max_faults=12, budget=4, **shared)
        fields["faults"] = checked.faults
        fields["check"] = DemoCheck(spec=EMAIL, families=checked.families, search=checked.search)
        if checked.stop_reason == "interrupted":
            fields["stop_reason"] = "interrupted"
    recorded = {**rule.run.options, "examples": "its test set"}
    fields["run"] = rule.run.model_copy(
        update={"options": recorded, "seconds": round(clock.elapsed, 4)}
    )
    return DemoResult(**fields).attach(lambda: rule_files(rule.automaton), rule.figure_data)
