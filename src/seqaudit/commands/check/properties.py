"""`check --properties`: each property of a file, judged within one budget."""

import os

from seqaudit.commands.check.junit import junit_xml
from seqaudit.commands.check.options import JUNIT_FILE, Options
from seqaudit.commands.check.result import DataRows, PropertiesResult
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.properties import OpenedProperties, open_properties
from seqaudit.commands.common.search_strangers import noting_strangers, ready_for
from seqaudit.core.budget import Budget, StopReason, report_progress
from seqaudit.core.files import PathLike
from seqaudit.data.properties import PropertyFile
from seqaudit.instruments.properties.claim import judge_all
from seqaudit.models.compute.torch_modes import inference_mode

_GRAVEST_FIRST: tuple[StopReason, ...] = ("interrupted", "budget", "limit", "settled", "exhausted")


def check_properties(options: Options, path: PathLike) -> PropertiesResult:
    entries = PropertyFile.read(path).properties
    languages = [entry.words for entry in entries if entry.words is not None]
    report_progress("loading the model")
    model = open_any(options.model, options.of_model())
    if all(entry.same_as is None for entry in entries):  # another release may not read them
        model = ready_for(model, languages, options.within)
    opened = open_properties(options, path, options.data, options.text_column, model)
    given = noting_strangers(opened.given, languages)
    # The clock starts anew, since opening another release may have taken long.
    oracle = given.oracle.with_budget(Budget(options.budget))
    with inference_mode():
        verdicts = judge_all(opened.claims, oracle, given.rng, max_faults=options.max_faults)
    own = {"max_faults": options.max_faults, "text_column": options.text_column}
    result = PropertiesResult(
        properties=verdicts,
        model=given.model_facts(),
        stop_reason=min((each.stop_reason for each in verdicts), key=_GRAVEST_FIRST.index),
        rows=_rows(opened),
        run=given.run(own, opened.files),
    )
    return result.attach(
        lambda: {JUNIT_FILE: junit_xml(verdicts, os.fspath(path), result.model.source)}
    )


def _rows(opened: OpenedProperties) -> DataRows:
    data = opened.data
    return DataRows(
        used=len(opened.given.examples),
        outside_domain=opened.given.examples_outside,
        unreadable=len(data.unreadable) if data else 0,
        training=data.training_rows if data else 0,
    )
