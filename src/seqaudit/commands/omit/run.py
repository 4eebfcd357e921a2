"""`omit`: how much each word matters to a model's vector or to its answer."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ModelFacts, Run, data_inputs
from seqaudit.commands.omit.inputs import open_measure, open_texts
from seqaudit.commands.omit.options import Options
from seqaudit.commands.omit.result import OmitResult
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.core.spreadsheets import table_lines
from seqaudit.instruments.omission.distributions import distributions_of
from seqaudit.instruments.omission.scoring import Scored, score_all
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.compute.kernels import fast_products
from seqaudit.models.compute.torch_modes import full_precision


@command(Options)
def omit(options: Options) -> OmitResult:
    at_least(1, sample=options.sample)
    at_least(0, seed=options.seed)
    clock = Budget(math.inf if options.budget is None else options.budget)
    texts = open_texts(options)
    measure, has_classes = open_measure(options, texts)

    # The order is random, so that a run that is cut short has a fair sample.
    order = np.random.default_rng(options.seed).permutation(len(texts.items))[: options.sample]
    items, skipped = [texts.items[at] for at in order], Counter(texts.skipped)
    with full_precision(), fast_products(torch_device(options.device))():
        scored, stop_reason = score_all(measure, items, skipped, clock.seconds)
    if not scored and stop_reason == "exhausted":
        raise InputError(f"No text can be scored: each {' or '.join(skipped)}.")

    overall, by = distributions_of(scored, texts.part_names)
    layers = None if options.layers is None else str(options.layers)
    recorded = options.recorded("text") | {"layers": layers, "score": measure.score}
    result = OmitResult(
        score=measure.score,
        has_classes=has_classes,
        stop_reason=stop_reason,
        rows=len(texts.items),
        skipped=skipped,
        unscored_words=sum(int(np.isnan(each.scores).sum()) for each in scored),
        overall=overall,
        by=by,
        sentences=[each.rounded() for each in scored],
        separator=texts.items[0].parts[0].glue,
        notes=texts.notes,
        model=ModelFacts.of(measure.description),
        run=Run.of(clock.elapsed, recorded, data_inputs(texts.files), measure.description),
    )
    return result.attach(files=lambda: {"scores.tsv": table_lines(_rows(scored), "\t")})


def _rows(scored: Sequence[Scored]) -> Iterator[list[object]]:
    yield ["row", "position", "word", "upos", "deprel", "score", "flips"]
    for each in scored:
        tree = each.item.tree
        for at, (word, value) in enumerate(zip(each.item.words, each.scores.tolist(), strict=True)):
            tags = (tree.words[at].upos, tree.words[at].relation) if tree else ("", "")
            number = "" if math.isnan(value) else f"{value:.6g}"
            flips = "" if each.label is None else int(at in each.flips)
            yield [each.item.row, at, word, *tags, number, flips]
