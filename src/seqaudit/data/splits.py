"""The names of a data set's own training, development and test parts."""

import re

from seqaudit.core.errors import InputError

TRAIN, DEV, TEST = range(3)
SPLITS = ("train", "dev", "test")

SPLIT_NUMBERS = {
    **dict.fromkeys(("tr", "train", "training"), TRAIN),
    **dict.fromkeys(("va", "val", "valid", "validation", "dev", "development"), DEV),
    **dict.fromkeys(("te", "test", "testing"), TEST),
}

# Two letters, as SentEval has them, would too often be something else in the name of a file.
_IN_NAMES = "|".join(name for name in SPLIT_NUMBERS if len(name) > 2)
_NAMED = re.compile(rf"(?<![^\W_])({_IN_NAMES})(?![^\W_])", re.IGNORECASE | re.ASCII)


def split_number(name: str, place: str) -> int:
    if (number := SPLIT_NUMBERS.get(name.strip().lower())) is None:
        raise InputError(f"{place}: the split {name!r:.40} is not train, dev or test. Rename it.")
    return number


def split_in_name(name: str) -> int | None:
    named = {SPLIT_NUMBERS[word.lower()] for word in _NAMED.findall(name)}
    return named.pop() if len(named) == 1 else None


def without_split(name: str) -> str:
    return _NAMED.sub("", name).strip("_-. ")
