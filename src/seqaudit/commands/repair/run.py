"""`repair`: new weights for the same architecture, which keep what was not to be changed."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.repair.by_properties import repair_by_properties
from seqaudit.commands.repair.by_spec import repair_by_spec
from seqaudit.commands.repair.kept_inputs import rereadable
from seqaudit.commands.repair.options import MAX_LOSS, Options
from seqaudit.commands.repair.result import RepairResult
from seqaudit.commands.repair_properties.result import RepairPropertiesResult
from seqaudit.core.errors import InputError
from seqaudit.core.options import flag
from seqaudit.models.compute.torch_modes import full_precision


@command(Options)
@full_precision()
def repair(options: Options) -> RepairResult | RepairPropertiesResult:
    _check(options)
    options = rereadable(options)
    return repair_by_spec(options) if options.properties is None else repair_by_properties(options)


def _check(options: Options) -> None:
    if not 0 <= options.max_loss < 1:
        raise InputError(
            f"--max-loss is a share from 0 to below 1, not {options.max_loss:g}. One point is 0.01."
        )
    if options.properties is not None and options.spec is not None:
        raise InputError("Give --spec or --properties, but not both.")
    if options.method == "graft" and options.properties is None and options.spec is None:
        raise InputError("--method graft needs something to graft. Give --properties or --spec.")
    if options.properties is None and options.keep is not None and options.data is not None:
        raise InputError("Without --properties, --data would only stand in for --keep. Give one.")
    if options.keep is not None or options.data is not None:
        return
    for name in ("text_column", "label_column", "label_map"):
        if getattr(options, name) is not None:
            raise InputError(f"{flag(name)} is for --keep and --data, and neither was given.")
    if options.max_loss != MAX_LOSS and options.properties is None and not options.is_partial:
        raise InputError(
            "--max-loss has no words to be measured on, since the SPEC covers every input. Name "
            "them with --keep."
        )
