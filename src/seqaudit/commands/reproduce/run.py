"""`reproduce`: a paper's experiment, with the published figures beside ours."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from seqaudit.commands.common.dict_result import Result, provenance
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.downloads import locate
from seqaudit.experiments import experiment_named
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.models.compute.batches import torch_device


def reproduce(
    name: str,
    *,
    scale: Literal["quick", "full"] = "quick",
    data: PathLike | Sequence[PathLike] | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> Result:
    """Run a published experiment, training its networks afresh.

    Args:
        name: Such as `tomita` or `email`. A wrong name gets the list.
        scale: `quick` takes minutes at most on two cores. `full` is nearer the paper's sizes.
        data: Files or folders with the experiment's public data, in place of a download.
    """
    experiment = experiment_named(name)
    name = name.replace("_", "-")
    if scale not in ("quick", "full"):
        raise InputError(f"--scale is {scale!r}, but must be quick or full.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    torch_device(device)  # refused before any download
    public = getattr(experiment, "DATA", ())
    given = [data] if isinstance(data, str | os.PathLike) else list(data or ())
    if given and not public:
        raise InputError(f"The experiment {name} generates its words, so it takes no --data.")
    if given and hasattr(experiment, "find_data"):
        files = experiment.find_data(list(map(Path, given)))
        public = [file for file in public if file.name in files]
    else:
        files = locate(public, given)

    clock, record, stop_reason = Budget(), Record(), "settled"
    record.differences += [
        f"{files[file.name]} is not the published {file.name}: their hashes differ."
        for file in public
        if not file.is_copied_in(files[file.name])
    ]
    try:
        experiment.run(Setting(scale, seed, device, files), record)
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    options = {"experiment": name, "scale": scale, "seed": seed, "device": device}
    fields = {
        "experiment": name,
        "question": str(experiment.__doc__).partition("\n")[0],
        "source": experiment.SOURCE,
        "scale": scale,
        "stop_reason": stop_reason,
        "conclusion": record.conclusion,
        "comparisons": record.comparisons,
        "differences": record.differences,
        "credits": list(dict.fromkeys(file.credit for file in public)),
        "details": record.details,
        **provenance(None, clock.elapsed, options, files),
    }
    return Result(
        "reproduce", fields, files=lambda: {name: make() for name, make in record.files.items()}
    )
