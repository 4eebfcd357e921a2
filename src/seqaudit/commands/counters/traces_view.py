"""Every unit of a recurrent network along a word."""

from typing import Any

import numpy as np

from seqaudit.instruments.counting.measurements import LayerTrace, UnitTraces
from seqaudit.reporting.charts import COLOURS, GREY


def paint_units(axes: Any, trace: UnitTraces, layer: LayerTrace) -> None:
    """The units of each count in a colour of its own, over all the others in grey."""
    from matplotlib.collections import LineCollection

    memories, owners = np.array(layer.memories), np.array(layer.counts)
    lines = np.stack(np.broadcast_arrays(np.array(trace.positions)[None], memories), axis=-1)
    axes.add_collection(LineCollection(list(lines[owners < 0]), colors=GREY, linewidths=0.6))
    for owner in np.unique(owners[owners >= 0]):
        colour = COLOURS[owner % len(COLOURS)]
        axes.add_collection(
            LineCollection(list(lines[owners == owner]), colors=colour, linewidths=1.3)
        )
    axes.autoscale()
    axes.set_ylabel("c" if layer.cell == "lstm" else "h")
