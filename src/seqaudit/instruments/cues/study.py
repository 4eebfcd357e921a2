"""Every check of a data set in turn, as the fields of a result."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.data.corpus import Tokens
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.cues.baselines import Baseline, Plan, fit_baselines, majority_of, plan_for
from seqaudit.instruments.cues.duplicates import find_duplicates
from seqaudit.instruments.cues.findings import Cue, Findings, find_cues
from seqaudit.instruments.cues.ngrams import grams_of, usual_tokens
from seqaudit.instruments.cues.reliance import Verdicts, reliance_on, require_answers, verdicts_of
from seqaudit.instruments.cues.search import LEVEL, ChoiceCounter, ClassCounter, Counter
from seqaudit.instruments.shares import share_of
from seqaudit.models.capabilities.sentences import SentenceClassifier

Fields = dict[str, Any]

_CUES_TRIED_ON_A_MODEL = 20
_BLANKED_ROWS = 1000


@dataclass(frozen=True)
class Options:
    """Attributes:
    asked: N-grams to measure, whether or not they are cues.
    sample: The most rows to ask a model about.
    """

    tokens: Tokens | None = None
    min_count: int = 5
    max_cues: int = 1000
    asked: Sequence[str] = ()
    sample: int = 5000
    seed: int = 0


def study_cues(data: TaskData, options: Options, model: SentenceClassifier | None = None) -> Fields:
    """Once the cues are counted, Ctrl-C keeps them and whatever else is done."""
    if not data.choices and len(np.unique(data.gold)) < 2:
        raise InputError(f"Every row has the label {data.classes[0]!r}, so nothing gives it away.")
    rows = np.random.default_rng(options.seed).permutation(data.test_rows)[: options.sample]
    # A mismatch of labels should not wait for the long work.
    if model is not None and verdicts_of(model, data, rows[:8], options.seed).interrupted:
        raise KeyboardInterrupt
    grams = grams_of(data, options.tokens or usual_tokens(data))
    counter = (ChoiceCounter if data.choices else ClassCounter)(data, grams)
    report_progress("testing cues")
    findings = find_cues(counter, options.min_count, options.max_cues, options.asked)
    fields: Fields = {
        "stop_reason": "settled",
        "cues": [_cue(cue) for cue in findings.cues],
        "opposite": [_cue(cue) for cue in findings.opposite],
        "asked": [_cue(cue) for cue in findings.asked],
        "search": {
            **{name: getattr(findings, name) for name in ("found", "tried", "searched", "absent")},
            "split": "train" if data.is_split and "train" in data.parts else None,
            "tokens": grams.tokens,
            "level": LEVEL,
        },
        "duplicates": asdict(find_duplicates(data, grams)),
        "baselines": None,
        "reliance": None,
    }
    try:
        plan, baselines = plan_for(data, grams, options.seed), []
        if plan is not None:
            fields["baselines"] = {"method": plan.method, **_majority(data, plan), "models": []}
            for baseline in fit_baselines(data, grams, plan, options.seed):
                baselines.append(baseline)
                shown = {k: v for k, v in asdict(baseline).items() if k != "right"}
                fields["baselines"]["models"].append(shown)
        if model is not None:
            verdicts = verdicts_of(model, data, rows, options.seed)
            require_answers(verdicts)
            if len(verdicts.rows):
                fields["reliance"] = _reliance(counter, findings, verdicts)
                fields["reliance"]["hard"] = plan and _hard(plan, baselines, verdicts)
            _blank(model, data, verdicts, options.seed, fields)
    except KeyboardInterrupt:
        fields["stop_reason"] = "interrupted"
    return fields


def _cue(cue: Cue) -> Fields:
    fields = {name: value for name, value in asdict(cue).items() if name != "key"}
    return {"cue": fields.pop("cue"), **fields.pop("whole"), **fields}


def _majority(data: TaskData, plan: Plan | Verdicts) -> Fields:
    rows = plan.tested if isinstance(plan, Plan) else plan.rows
    answer = majority_of(data, rows)
    accuracy = float((data.gold[rows] == answer).mean())
    return {"majority": {"label": data.classes[answer], "accuracy": accuracy}}


def _reliance(counter: Counter, findings: Findings, verdicts: Verdicts) -> Fields:
    data = counter.data
    strongest = [cue for cue in findings.cues if not cue.within][:_CUES_TRIED_ON_A_MODEL]
    cues = list({cue.key: cue for cue in (*findings.asked, *strongest)}.values())
    return {
        "split": data.parts[-1] if data.is_split else None,
        "accuracy": asdict(share_of(verdicts.right)),
        **_majority(data, verdicts),
        "cues": [asdict(each) for each in reliance_on(cues, counter, verdicts)],
        "blanked": [],
        "skipped": verdicts.skipped,
        "note": verdicts.note,
    }


def _hard(plan: Plan, baselines: Sequence[Baseline], verdicts: Verdicts) -> Fields | None:
    """The model's accuracy where the best partial-input baseline is right, and where it is not."""
    useful = [baseline for baseline in baselines if baseline.partial and baseline.beats_majority]
    if not useful:
        return None
    best = max(useful, key=lambda baseline: baseline.right.sum())
    easy, hard = (np.isin(verdicts.rows, plan.tested[rows]) for rows in (best.right, ~best.right))
    return {
        "sees": best.sees,
        "easy": asdict(share_of(verdicts.right[easy])),
        "hard": asdict(share_of(verdicts.right[hard])),
    }


def _blank(
    model: SentenceClassifier, data: TaskData, whole: Verdicts, seed: int, fields: Fields
) -> None:
    """Blanking a column tests the model, where retraining without it tests the data."""
    if whole.interrupted:
        raise KeyboardInterrupt
    names = list(data.texts)
    blanks = [[name] for name in names] if len(names) > 1 else []
    for blank in blanks + [names] * bool(data.choices and names):
        try:
            verdicts = verdicts_of(model, data, whole.rows[:_BLANKED_ROWS], seed, blank)
        except InputError:  # a function may well refuse an empty text
            verdicts = Verdicts(whole.rows[:0], whole.gives[:0], whole.right[:0], {})
        if verdicts.interrupted:
            raise KeyboardInterrupt
        accuracy = asdict(share_of(verdicts.right))
        fields["reliance"]["blanked"].append({"blank": blank, "accuracy": accuracy})
