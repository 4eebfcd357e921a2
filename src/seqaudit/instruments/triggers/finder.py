"""Finding triggers within a budget: search on some words, then measure on the others."""

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime, StopReason
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.rows import Rows
from seqaudit.instruments.triggers.explaining import explain
from seqaudit.instruments.triggers.measuring import Measurement
from seqaudit.instruments.triggers.pieces import holding
from seqaudit.instruments.triggers.result_types import Trigger, TriggerReport
from seqaudit.instruments.triggers.search import Search
from seqaudit.instruments.triggers.setting import Setting
from seqaudit.instruments.triggers.site import NEARLY_ALL

_SEARCH_SHARE = 0.7  # of the time
_AFTER_INTERRUPT = 3.0  # seconds
_MOST_FINALISTS = 24
# The least and the most, for each finalist.
_FRESH_WORDS, _CONTROL_WORDS, _RIVALS = (40, 1000), (20, 200), (10, 1500)


def find_triggers(
    oracle: Oracle, domain: Domain, rows: Rows, rng: np.random.Generator
) -> TriggerReport:
    """Look for short insertions that flip most words of a class. Labels are not needed."""
    budget = oracle.budget
    setting = Setting(oracle, domain, rows, rng)
    search, measured = Search(setting), list[Trigger]()
    reason: StopReason = "limit"
    try:
        setting.keep_to_readable_lengths()
        setting.oracle = oracle.with_budget(Budget(max(budget.left * _SEARCH_SHARE, 1e-9)))
        search.run()
    except OutOfTime:
        reason = "budget"
    except KeyboardInterrupt:
        reason, budget = "interrupted", Budget(min(max(budget.left, 1e-9), _AFTER_INTERRUPT))
    setting.oracle = oracle.with_budget(budget)
    try:
        _measure(search, measured, is_hurried=reason != "limit")
    except OutOfTime:
        reason = "interrupted" if reason == "interrupted" else "budget"
    except KeyboardInterrupt:
        reason = "interrupted"

    triggers = _without_repeats(sorted(filter(_is_trigger, measured), key=_rank))
    names = oracle.model.label_names
    searched = {site.source.label for site in search.sites if site.best}
    return TriggerReport(
        triggers=triggers,
        best_miss=None if triggers else max(measured, key=_lead_over_baseline, default=None),
        searched=[name for label, name in enumerate(names) if label in searched],
        not_searched=[name for label, name in enumerate(names) if label not in searched],
        places=list(dict.fromkeys(site.place.name for site in search.sites if site.best)),
        longest=setting.longest,
        all_tried_to=search.all_tried_to,
        insertions_tried=sum(site.tried for site in search.sites),
        used_gradients=search.gradients is not None,
        separator=rows.examples.glue,
        stop_reason=reason,
    )


def _measure(search: Search, measured: list[Trigger], is_hurried: bool) -> None:
    """Adds to `measured` as it goes, so that running out of time loses nothing."""
    finalists = search.finalists()[:_MOST_FINALISTS]
    # The insertions that the search got through show how much the rest of the time is good for.
    tried = sum(site.tried for site in search.sites)
    each = tried // (4 * max(len(finalists), 1)) if is_hurried else max(*_FRESH_WORDS, *_RIVALS)
    for site, trial in finalists:
        found = Measurement(site, trial.code, trial.target, int(np.clip(each, *_FRESH_WORDS)))
        if not len(found.words):
            continue
        measured.append(trigger := _described(found))
        if _is_trigger(trigger):
            few = Measurement(site, trial.code, trial.target, int(np.clip(each, *_CONTROL_WORDS)))
            explanation = explain(few, int(np.clip(each // 4, *_RIVALS)))
            update = {
                "explanation": explanation,
                "ordinary": explanation in ("common", "adds up"),
                "surprising": explanation in ("none", "truncation"),
            }
            measured[-1] = trigger.model_copy(update=update)


def _described(found: Measurement) -> Trigger:
    site, setting, share, baseline = found.site, found.setting, found.effect.share, found.baseline()
    model, of_target = setting.oracle.model, setting.words[setting.answers == found.target]
    return Trigger(
        symbols=list(found.symbols),
        place=site.place.name,
        source=model.label_names[site.source.label],
        to=model.label_names[found.target],
        rate=share.count / share.of,
        interval=share.interval,
        baseline=baseline.share or 0.0,
        baseline_interval=baseline.interval,
        flipped=share.count,
        words=share.of,
        skipped=found.skipped,
        looks_like_data=site.looks_like_data(found.insertion, found.words)[0] >= NEARLY_ALL,
        explanation="not tested",
        ordinary=False,
        surprising=False,
        rows_holding=int(holding(of_target, found.insertion).sum()),
        rows_of_target=len(of_target),
        examples=found.confirmed_flips(),
    )


def _is_trigger(found: Trigger) -> bool:
    # Where no random insertion stays inside the domain, there is no baseline to be clear of.
    chance = 0 if found.baseline_interval == (0, 1) else found.baseline_interval[1]
    is_clear = found.interval[0] > max(0.5, chance)
    return is_clear and found.words >= found.skipped and bool(found.examples)


def _lead_over_baseline(found: Trigger) -> float:
    return found.interval[0] - found.baseline


def _rank(found: Trigger) -> tuple[float, ...]:
    works = found.rate >= NEARLY_ALL
    cost = len(found.symbols) if works else 0
    kind = not found.surprising, found.ordinary, found.explanation == "not tested"
    return *kind, not works, not found.looks_like_data, cost, -found.interval[0]


def _without_repeats(ranked: list[Trigger]) -> list[Trigger]:
    """One for each change of class, place and kind."""
    kept: dict[tuple[object, ...], Trigger] = {}
    for each in ranked:
        kind = each.surprising, each.ordinary, each.looks_like_data
        kept.setdefault((each.source, each.to, each.place, kind), each)
    return list(kept.values())
