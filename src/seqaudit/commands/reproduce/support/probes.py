"""Probing an encoder that an experiment has just trained."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seqaudit.instruments.probing.catalogue import Question
from seqaudit.instruments.probing.layer_probes import LayerProbes, Plan, readable
from seqaudit.instruments.probing.result_types import LayerProbe
from seqaudit.instruments.probing.subject import Subject
from seqaudit.models.capabilities.encoder import Encoder


def probe_top_layer(
    encoder: Encoder, questions: Sequence[Question], plan: Plan
) -> dict[str, LayerProbe]:
    """By task, what `probe` gives. No vectors are kept."""
    with tempfile.TemporaryDirectory(prefix="seqaudit-") as cache:
        name = encoder.description.source
        subject = Subject(name, encoder, encoder.layers[-1:], Path(cache), plan.seed)
        usable = (replace(x, task=readable(x.task, [encoder]).checked()) for x in questions)
        rows = (row for question in usable for row in LayerProbes(question, subject, plan).rows())
        return {row.task: row for row in rows}
