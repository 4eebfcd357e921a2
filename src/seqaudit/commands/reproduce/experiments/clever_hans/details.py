from seqaudit.commands.common.data_facts import DataLayout
from seqaudit.core.records import Record
from seqaudit.instruments.cues.result_types import CueAudit


class Audit(CueAudit):
    data: DataLayout


class Shuffles(Record):
    """How often the search reports anything when the labels are shuffled."""

    runs: int
    alarms: int


class Details(Record):
    original: Audit | None = None
    adversarial: Audit | None = None
    shuffles: Shuffles | None = None
