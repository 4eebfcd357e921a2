from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from seqaudit.cli import options, task_options
from seqaudit.cli.model_options import ModelFlags
from seqaudit.cli.running import run_command

_EVENTS = Parameter(group="With --next-event")


def predict(
    model: options.Model,
    /,
    *,
    data: Annotated[list[Path], Parameter(consume_multiple=True)],
    text_column: task_options.TextColumn = None,
    label_column: task_options.LabelColumn = None,
    label_map: task_options.LabelMap = None,
    top: Annotated[int | None, _EVENTS] = None,
    after: Annotated[int | None, _EVENTS] = None,
    flags: ModelFlags | None = None,
    seed: options.Seed = 0,
    out: options.Out = None,
) -> int:
    """Give a model's own answers as a table, to see that it is run as you run it.

    Args:
        data: Texts, one a line or in a table. Labels give an accuracy, and columns named `p:LABEL`
            are compared with the model's probabilities.
        top: An event is a surprise unless it is among so many of the likeliest. Default: 1.
        after: How many events at the start of a trace are not judged. Default: 1.
    """
    given = {name: value for name, value in locals().items() if name not in ("flags", "out")}
    given |= (flags or ModelFlags()).given()
    import seqaudit
    from seqaudit.commands.predict.run import refuse_to_replace

    if out is not None:
        refuse_to_replace(data, out)
    return run_command("predict", out, lambda: seqaudit.predict(**given))
