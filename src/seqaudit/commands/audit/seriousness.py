"""How serious a finding is, from 0 to 100.

Faults that no label can excuse weigh most. Next come inputs on which the model is known to be
wrong, and then changes of answer that may well be right.
"""

from seqaudit.commands.audit.result import Severity
from seqaudit.instruments.robustness.result_types import FlipReport, Loss, RepeatTrial
from seqaudit.instruments.slices.result_types import Slice
from seqaudit.instruments.triggers.result_types import Trigger

NO_BETTER_THAN_CONSTANT = 99
EXCEPTIONS = 90
CRASH = 88
WEAK_CLASS = 82
RUN_AS_ANOTHER_KIND = 74
WRONG_TAGS = 60
AUTOMATON = 49
SCORECARD = 35

_HIGH, _MEDIUM = 75, 50
_SEEN_SHARE = 0.01  # of a class's rows. What they hold, as Russian names do "kov", is evidence.
_SHORT_TRIGGER = 3  # symbols


def severity(weight: float) -> Severity:
    if weight >= _HIGH:
        return "high"
    return "medium" if weight >= _MEDIUM else "low"


def of_trigger(trigger: Trigger, is_of_words: bool) -> float:
    """The more is inserted, the likelier it is that the true label changes too."""
    strength, size = trigger.interval[0] - trigger.baseline, len(trigger.symbols)
    if trigger.surprising:
        excess = 12 * (size - 1) if is_of_words else 2 * max(0, size - _SHORT_TRIGGER)
        return (75 if trigger.looks_like_data else 70) + 25 * strength - excess
    # Every model that weighs evidence has ordinary triggers, and words carry a meaning.
    if is_of_words:
        return 32 + 5 * strength
    is_seen = trigger.rows_holding > max(1, _SEEN_SHARE * trigger.rows_of_target)
    if trigger.explanation != "like others" or is_seen:
        return (44 if trigger.looks_like_data else 38) + 5 * strength
    return (78 if trigger.looks_like_data else 60) + 2 * strength - size / 2


def of_slice(found: Slice) -> float:
    return 78 + 10 * (found.errors.share or 0)


def of_loss(loss: Loss) -> float:
    if loss.kind in ("case", "deletion"):  # which its author has chosen
        return 20
    inside, outside = loss.accuracy, loss.accuracy_elsewhere
    does_harm = inside and outside and inside.interval[1] < outside.interval[0]
    return (62 if does_harm else 42) + 30 * (loss.rows.share or 0)


def of_repeats(trial: RepeatTrial) -> float:
    share = trial.changed.share or 0
    if trial.kind in ("symbol", "stretch"):  # enough of one part sways any model that adds up
        return 25 + 10 * share
    return 40 + 25 * share


def of_edits(report: FlipReport) -> float:
    return 30 + 15 * (report.flipped[0].share or 0)
