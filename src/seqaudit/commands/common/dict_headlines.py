"""The few figures by which results of one command are compared."""

from collections.abc import Callable
from typing import Any

from seqaudit.commands.base.catalogue import has_result_type, result_type_of
from seqaudit.commands.sweep.table import value_at

Fields = dict[str, Any]


def _count(path: str) -> Callable[[Fields], int | None]:
    return lambda result: None if (found := value_at(result, path)) is None else len(found)


def _shortest(path: str) -> Callable[[Fields], int | None]:
    return lambda result: min((len(c["word"]) for c in value_at(result, path) or ()), default=None)


def _first_finding(path: str) -> Callable[[Fields], Any]:
    """Of the probe at the layer that the conclusion about the first task and model names."""

    def find(result: Fields) -> Any:
        finding = value_at(result, "findings.0") or {}
        keys = ("task", "model", "layer")
        rows = (row for row in result["probes"] if all(row[k] == finding.get(k) for k in keys))
        return value_at(next(rows, {}), path)

    return find


_FAULTS = {"faults": _count("faults"), "shortest_fault": _shortest("faults")}
_RULE = {
    "states": _count("automaton.transitions"),
    "fidelity": "fidelity.balanced",
    "fits": "fits",
    "exceptions": _count("exceptions"),
}
_HEADLINES: dict[str, dict[str, Any]] = {
    "extract": {**_RULE, "stop_reason": "stop_reason"},
    "demo": _RULE,
    "check": {**_FAULTS, "stop_reason": "stop_reason"},
    "prove": {"outcome": "outcome", **_FAULTS},
    "repair": {"outcome": "outcome", **_FAULTS, "moved": "movement.relative"},
    "verify": {"outcome": "outcome"},
    "counters": {"counters": _count("counters"), "imitations": _count("imitations")},
    "train": {"accuracy": "accuracy.test.accuracy", "epochs": _count("history")},
    "predict": {
        "rows": "rows",
        "accuracy": "accuracy.share",
        "largest_error": "comparison.largest",
    },
    "inspect": {"kind": "kind"},
    "pairs": {"accuracy": "accuracy", "scored": "scored", "skipped": "skipped"},
    "context": {name: name for name in ("effective_context", "perplexity", "targets")},
    "treebank": {"pairs": "pairs", "sentences": "sentences"},
    "omit": {"mean_score": "overall.mean", "words": "overall.words"},
    "filters": {
        "accuracy": "accuracy.accuracy",
        "thresholds": "summary.with_threshold",
        "droppable": "no_cost.dropped",
    },
    "stress": {
        "accuracy": "labelled.accuracy.value",
        "majority": "labelled.majority.accuracy",
        "substitutions": "substitutions.made",
        "flipped": "flips.flipped.value",
    },
    "cues": {
        "cues": "search.found",
        "first_cue": "cues.0.cue",
        "productivity": "cues.0.productivity",
        "coverage": "cues.0.coverage",
    },
    "probe": {
        "layer": "findings.0.layer",
        "score": _first_finding("score"),
        "majority": _first_finding("baselines.majority"),
        "untrained": _first_finding("baselines.untrained"),
    },
}


def headlines_of(result: Fields) -> Fields:
    if has_result_type(result["command"]):
        return dict(result_type_of(result["command"]).from_dict(result).headlines())
    wanted = _HEADLINES.get(result["command"], {})
    return {
        name: value_at(result, how) if isinstance(how, str) else how(result)
        for name, how in wanted.items()
    }
