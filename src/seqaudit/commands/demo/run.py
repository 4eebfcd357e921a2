"""`demo`: an audit and a check of the e-mail validator that comes with the package."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqaudit.automata.languages import EMAIL
from seqaudit.commands.audit.options import Options as AuditOptions
from seqaudit.commands.audit.run import audit_with_rule
from seqaudit.commands.base.declaring import command
from seqaudit.commands.check.result import CheckResult
from seqaudit.commands.check.run import check
from seqaudit.commands.common.load import load
from seqaudit.commands.demo.options import Options
from seqaudit.commands.demo.result import DemoCheck, DemoResult
from seqaudit.core.budget import Budget
from seqaudit.models.compute.torch_modes import full_precision

_FOLDER = Path(__file__).parents[2] / "bundled" / "email"
_LONGEST = 24  # about the longest word that it was trained on


@command(Options)
@full_precision()
def demo(options: Options) -> DemoResult:
    clock, model = Budget(), copy(load(_FOLDER))
    model.description = replace(model.description, source="the bundled e-mail validator")
    data = _FOLDER / "test.tsv"
    shared: dict[str, Any] = {"max_length": _LONGEST, "seed": options.seed}
    audited, rule = audit_with_rule(AuditOptions(_FOLDER, data=data, budget=20, **shared), model)
    if rule is None:  # which only Ctrl-C brings about
        raise KeyboardInterrupt
    fields: dict[str, Any] = dict(rule) | {"command": "demo", "audit": audited}
    if audited.stop_reason != "interrupted":
        checked = check(model, "email", examples=data, max_faults=12, budget=4, **shared)
        assert isinstance(checked, CheckResult)
        fields["faults"] = checked.faults
        fields["check"] = DemoCheck(spec=EMAIL, families=checked.families, search=checked.search)
        if checked.stop_reason == "interrupted":
            fields["stop_reason"] = "interrupted"
    recorded = {**rule.run.options, "examples": "its test set"}
    fields["run"] = rule.run.model_copy(
        update={"options": recorded, "seconds": round(clock.elapsed, 4)}
    )
    return DemoResult(**fields).attach(audited.other_files, rule.figure_data)
