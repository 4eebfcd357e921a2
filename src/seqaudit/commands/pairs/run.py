"""`pairs`: whether a language model prefers the good sentence of each minimal pair."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from seqaudit.commands.common.dict_result import Fields, Result, data_inputs, provenance
from seqaudit.commands.common.load import ModelKeywords, Names, request_of
from seqaudit.commands.common.scoring_inputs import about_scorer, journal_in, names_of
from seqaudit.commands.common.task_inputs import at_least
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, inert_cell
from seqaudit.data.pairs import PairSource, read_pairs
from seqaudit.data.pairs.pair import Pair
from seqaudit.instruments.syntax.plan import Method, Plan, Pll, Protocol, Reduction
from seqaudit.instruments.syntax.scoring import Scores, prepared, score_pairs
from seqaudit.instruments.syntax.surprisal import first_input, worst_items
from seqaudit.instruments.syntax.tallies import Tallies
from seqaudit.models.capabilities.scorer import Scorer
from seqaudit.models.open import open_model
from seqaudit.models.sources import as_several

NEAR_TIE = 2e-3
"""A margin this small may change its sign with the batch or the device."""

_HEADLINES = ("correct", "scored", "skipped", "accuracy", "interval")
_NOT_OPTIONS = ("model", "data", "model_options", "cache")
_PUBLISHED_BY_PREFIX = {"gulordava": "Gulordava et al.", "linzen": "Linzen et al."}


def pairs(
    model: object,
    *,
    data: PairSource,
    method: Method | None = None,
    pll: Pll | None = None,
    protocol: Protocol | None = None,
    reduction: Reduction = "sum",
    score_end: bool = False,
    word_boundary: bool = False,
    drop_is_are: bool = False,
    columns: Names | None = None,
    by: Names | None = None,
    sample: int | None = None,
    worst: int = 10,
    cache: PathLike | bool = True,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Score both sentences of each pair, and count how often the good one wins.

    Args:
        model: As on the command line; or a Hugging Face `(model, tokenizer)`, or a list of models
            to compare.
        data: Files and folders of pairs, a list of `(good, bad)`, or a mapping of columns.
        cache: The folder that holds the scores until the run ends, so that a stopped run can go
            on; or False.

    `seqaudit pairs --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    clock, request = Budget(), request_of(model_options)
    plan = Plan(method, pll, protocol, reduction, score_end, word_boundary, drop_is_are)
    at_least(options, sample=1, worst=0, seed=0)
    sources = as_several(model)
    if not sources:
        raise InputError("Give at least one model.")
    if len(named := names_of(columns)) not in (0, 2):
        raise InputError("--columns takes two names, the good sentences' first: GOOD,BAD.")
    read = read_pairs(data, named)
    chosen = _spread(read.pairs, sample, seed)
    tallies = Tallies.of([prepared(pair, plan) for pair in chosen], names_of(by), seed)

    journal, entries = journal_in(cache), list[Fields]()
    scored: list[Scores] = []
    is_complete = False
    try:
        for source in sources:  # one at a time, as two may not fit in memory
            scorer = open_model(source, request).model.scorer(device)
            scored.append(score_pairs(scorer, chosen, plan, journal))
            entries.append(_entry(scorer, scored[-1], tallies, entries))
            if scored[-1].interrupted:
                break
            report_progress("looking at the worst items")
            entries[-1]["worst"] = worst_items(scorer, scored[-1], worst)
            del scorer
        else:
            is_complete = True
            with suppress(OSError):
                journal.discard()
    except KeyboardInterrupt:
        if not entries:
            raise
    del scored[len(entries) :]
    if pll and is_complete and not any(scores.plan.pll for scores in scored):
        entries[0]["assumptions"].append("--pll had no effect, as no model is a masked one.")

    for entry, scores in zip(entries[1:], scored[1:], strict=True):
        entry["items"] = _items(scores)
    options |= {"columns": named or None, "by": names_of(by) or None}
    files = data_inputs(read.files)
    fields = {
        **{name: entries[0][name] for name in _HEADLINES},
        "stop_reason": "exhausted" if is_complete else "interrupted",
        "resumable": cache is not False,
        "pairs": len(read.pairs),
        "identical": sum(pair.good == pair.bad and not pair.flaw for pair in chosen),
        "clustered": len(np.unique(tallies.clusters)) < len(chosen),
        "notes": [*read.notes, *_advice(chosen, plan)],
        "models": entries,
        "comparisons": [
            {
                "models": [entries[a]["name"], entries[b]["name"]],
                **tallies.comparison(scored[a].margins, scored[b].margins),
            }
            for a, b in combinations(range(len(entries)), 2)
        ],
        "items": _items(scored[0]),
        **provenance(None, clock.elapsed, options, files),
    }
    return Result("pairs", fields, files=lambda: {"items.csv": _table(entries, scored)})


def _spread(pairs: Sequence[Pair], count: int | None, seed: int) -> Sequence[Pair]:
    """One pair from each of `count` equal stretches, so that every file has its share."""
    if count is None or count >= len(pairs):
        return pairs
    bounds = np.arange(count + 1) * len(pairs) // count
    return [pairs[k] for k in np.random.default_rng(seed).integers(bounds[:-1], bounds[1:])]


def _entry(scorer: Scorer, scores: Scores, tallies: Tallies, earlier: Sequence[Fields]) -> Fields:
    about, margins, plan = about_scorer(scorer), scores.margins, scores.plan
    name = about["source"]
    if any(entry["name"] == name for entry in earlier):
        name += f" ({len(earlier) + 1})"
    breakdowns = tallies.breakdowns(margins)
    conditions = [row["accuracy"] for row in breakdowns.get("condition", ()) if row["scored"]]
    skips = [
        {
            "reason": reason,
            "pairs": count,
            "first": scores.pairs[scores.reasons.index(reason)].place,
        }
        for reason, count in Counter(filter(None, scores.reasons)).most_common()
    ]
    return {
        "name": name,
        **about,
        "scoring": {
            "method": plan.method,
            "pll": plan.pll,
            "masked": scorer.mask is not None,
            "scores": "logits" if plan.protocol else "log-probabilities",
            "reduction": plan.reduction,
            "start": list(map(scorer.spell, scorer.opening)),
            "score_end": plan.score_end,
            "word_boundary": plan.word_boundary,
            "example": first_input(scorer, scores),
        },
        **tallies.overall(margins),
        "mean_of_conditions": fmean(conditions) if conditions else None,
        "baselines": tallies.baselines(margins),
        "ties": int((margins == 0).sum()),
        "near_ties": int(((margins != 0) & (abs(margins) < NEAR_TIE)).sum()),
        "skips": skips,
        "attraction": tallies.by_attraction(margins),
        "breakdowns": breakdowns,
        "worst": [],
        "resumed": scores.recalled,
        "positions": scorer.positions,
    }


def _advice(pairs: Sequence[Pair], plan: Plan) -> list[str]:
    origins = {pair.origin for pair in pairs}
    notes = [
        f"For the set of {who}, published figures use --method prefix or --protocol goldberg."
        for origin, who in _PUBLISHED_BY_PREFIX.items()
        if origin in origins and not (plan.method or plan.protocol)
    ]
    if plan.protocol and any(p.origin == "linzen" and "intervening" not in p.facts for p in pairs):
        notes.append(
            "The protocol keeps items whose intervening nouns all attract. This copy of Linzen et "
            "al.'s data does not count those nouns, so that rule could not be applied."
        )
    return notes


def _items(scores: Scores) -> list[Fields | None]:
    return [
        None if reason else {"good_score": good, "bad_score": bad}
        for (good, bad), reason in zip(scores.values.tolist(), scores.reasons, strict=True)
    ]


def _table(entries: Sequence[Fields], scored: Sequence[Scores]) -> bytes:
    """Written a row at a time, as it may be the largest thing in memory."""
    pairs = scored[0].pairs
    suffixes = [f" {entry['name']}" * (len(entries) > 1) for entry in entries]
    own = ["good", "bad", "source", "line"]
    own += [name + end for end in suffixes for name in ("good_score", "bad_score", "skipped")]
    facts = list(dict.fromkeys(name for pair in pairs for name in pair.facts))
    text = io.TextIOWrapper(content := io.BytesIO(), "utf-8", "backslashreplace", newline="")
    writer = csv.writer(text)
    writer.writerow(
        map(inert_cell, [*own, *(name + " in the data" * (name in own) for name in facts)])
    )
    for k, pair in enumerate(pairs):
        row: list[Any] = [pair.good, pair.bad, pair.source, pair.line]
        for scores in scored:
            reason = scores.reasons[k]
            row += ["", "", reason] if reason else [*scores.values[k].tolist(), ""]
        writer.writerow(map(inert_cell, [*row, *map(pair.facts.get, facts)]))
    text.flush()
    return content.getvalue()
