"""The names of a data set's own training, development and test parts."""

import re
from pathlib import Path

TRAIN, DEV, TEST = range(3)

SPLIT_NUMBERS = {
    **dict.fromkeys(("tr", "train", "training"), TRAIN),
    **dict.fromkeys(("va", "val", "valid", "validation", "dev"), DEV),
    **dict.fromkeys(("te", "test"), TEST),
}


def split_in_name(file: Path) -> int | None:
    """Two letters, as SentEval has them, would too often be something else."""
    named = {
        SPLIT_NUMBERS[p]
        for p in re.split(r"[\W_]+", file.name.lower())
        if p in SPLIT_NUMBERS and p[2:]
    }
    return named.pop() if len(named) == 1 else None
