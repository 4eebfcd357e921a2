"""What a result says of the file that holds new weights in the format that came in."""

from seqaudit.core.records import Record


class WrittenFile(Record):
    """The new weights in the format of the model that was given."""

    file: str | None = None
    """Its name in the result's folder. None if no such file could be written."""
    framework: str | None = None
    """What ran the file, with its version."""
    words: int = 0
    """How many words it was run on."""
    largest_difference: float | None = None
    """Between its log-probabilities and those of the model that the result describes. For a
    file that gives only probabilities, it is between those."""
    sentence: str
    """What was written and run, or why not, and what the user's own code must change."""
