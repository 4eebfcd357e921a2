"""`omit`: how much each word matters to a model's vector or to its answer."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Unpack, get_args

import numpy as np

from seqaudit.commands.common.dict_result import Fields, Result, data_inputs, provenance
from seqaudit.commands.common.load import ModelKeywords, request_of
from seqaudit.commands.common.task_inputs import Names, at_least
from seqaudit.commands.omit.inputs import Wanted, open_measure, open_texts
from seqaudit.commands.probe.inputs import LayerChoice
from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import inert_cell
from seqaudit.data.corpus import Tokens
from seqaudit.data.task_data import TaskSource
from seqaudit.instruments.omission.distributions import distributions_of
from seqaudit.instruments.omission.items import Item
from seqaudit.instruments.omission.measures import Measure, Score
from seqaudit.instruments.omission.scoring import Scored, scores_of
from seqaudit.models.capabilities.encoder import Pool, Pooling
from seqaudit.models.compute.batches import full_precision, torch_device
from seqaudit.models.compute.kernels import fast_products

MAX_WORDS = 2000

_CHECKED_AT_ONCE = 256
_NOT_OPTIONS = ("model", "data", "text", "model_options")


def omit(
    model: object,
    *,
    data: TaskSource | None = None,
    text: str | Sequence[str] | None = None,
    score: Score | None = None,
    layers: LayerChoice = None,
    pooling: Pool | None = None,
    text_column: Names = None,
    tokens: Tokens | None = None,
    sample: int | None = None,
    budget: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Delete each word in turn, and measure the change in the model's vector or in its answer.

    Args:
        model: Any encoder that `probe` takes, or any classifier that `stress` takes.
        data: Plain text, CoNLL-U or tables of sentences or pairs; or a mapping of columns.
        text: Sentences, in place of `data`.

    `seqaudit omit --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    at_least(options, sample=1, seed=0)
    if score not in (None, *get_args(Score)):
        raise InputError(f"--score is {score!r}, but must be cosine, probability or margin.")
    if (data is None) == (text is None):
        raise InputError("Give the sentences either with --data FILE or with --text.")
    whole, limit = Budget(), Budget(math.inf if budget is None else budget).seconds
    source = {"text": [text] if isinstance(text, str) else text} if data is None else data
    texts = open_texts(source, text_column, tokens)
    report_progress("loading the model")
    wanted = Wanted(score, layers, Pooling(pooling))
    measure, score, has_classes = open_measure(
        model, request_of(model_options), wanted, texts, device
    )

    # In random order, so that a run that is cut short has a fair sample.
    order = np.random.default_rng(seed).permutation(len(texts.items))[:sample]
    skipped = Counter(texts.skipped)
    with full_precision(), fast_products(torch_device(device))():
        scored, stop_reason = _run(measure, [texts.items[at] for at in order], skipped, limit)
    if not scored and stop_reason == "exhausted":
        raise InputError(f"No text can be scored: each {' or '.join(skipped)}.")
    about = measure.description
    files = data_inputs(texts.files)
    options |= {"layers": None if layers is None else str(layers), "score": score}
    fields = {
        "score": score,
        "has_classes": has_classes,
        "stop_reason": stop_reason,
        "rows": len(texts.items),
        "skipped": dict(skipped),
        "unscored_words": sum(int(np.isnan(each.scores).sum()) for each in scored),
        **distributions_of(scored, texts.part_names),
        "sentences": list(map(_record, scored)),
        "separator": texts.items[0].parts[0].glue,
        "notes": texts.notes,
        "model": {
            "source": about.source,
            "summary": about.summary,
            "assumptions": list(about.assumptions),
            "caveats": list(about.caveats),
        },
        **provenance(None, whole.elapsed, options, files, model_sha256=about.sha256),
    }
    return Result("omit", fields, files=lambda: {"scores.tsv": _table(scored)})


def _run(
    measure: Measure, items: Sequence[Item], skipped: Counter[str], seconds: float
) -> tuple[list[Scored], str]:
    scored, stop_reason = [], "exhausted"
    try:
        for each in scores_of(measure, _readable(measure, items, skipped), Budget(seconds)):
            scored.append(each)
            report_progress(f"{len(scored):,} of {len(items):,} texts")
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return sorted(scored, key=lambda each: each.item.row), stop_reason


def _readable(measure: Measure, items: Sequence[Item], skipped: Counter[str]) -> Iterator[Item]:
    """No text is cut to fit, since deleting a word would then bring another into view."""
    for at in range(0, len(items), _CHECKED_AT_ONCE):
        part = items[at : at + _CHECKED_AT_ONCE]
        for item, why in zip(part, measure.obstacles([item.parts for item in part]), strict=True):
            if len(item.words) > MAX_WORDS:
                why = f"is over the limit of {MAX_WORDS:,} words"
            elif max(map(len, item.parts)) < 2:
                why = "has only one word"
            if why:
                skipped[why] += 1
            else:
                yield item


def _record(scored: Scored) -> Fields:
    item = scored.item
    record: Fields = {
        "row": item.row,
        "words": item.words,
        "scores": [None if math.isnan(x) else float(f"{x:.6g}") for x in scored.scores.tolist()],
    }
    if len(item.parts) > 1:
        record["second_from"] = len(item.parts[0])
    if scored.label is not None:
        record |= {
            "label": scored.label,
            "probability": scored.probability,
            "flips": list(scored.flips),
        }
    return record


def _table(scored: Sequence[Scored]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(["row", "position", "word", "upos", "deprel", "score", "flips"])
    for each in scored:
        tree = each.item.tree
        for at, (word, value) in enumerate(zip(each.item.words, each.scores.tolist(), strict=True)):
            tags = (tree.words[at].upos, tree.words[at].relation) if tree else ("", "")
            number = "" if math.isnan(value) else f"{value:.6g}"
            flips = "" if each.label is None else int(at in each.flips)
            writer.writerow([each.item.row, at, *map(inert_cell, (word, *tags)), number, flips])
    return stream.getvalue()
