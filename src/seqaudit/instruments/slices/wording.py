"""Conditions in plain words, and as a regex."""

from collections.abc import Sequence

from seqaudit.automata.notation import escape_character, visible
from seqaudit.instruments.slices.result_types import Condition

_VERBS = {"contains": "contain", "begins": "begin with", "ends": "end with", "equals": "are just"}
_CLAUSES = {
    "digit": "contain a digit",
    "capital": "contain a capital letter",
    "unknown": "contain a symbol that the model does not know",
}
_SETS = {"digit": ".*[0-9].*", "capital": ".*[A-Z].*"}


def description_of(conditions: Sequence[Condition], label: str | None, glue: str) -> str:
    rows = "rows" if label is None else f"rows labelled {label}"
    return f"{rows} that {' and '.join(_clause(condition, glue) for condition in conditions)}"


def regex_of(conditions: Sequence[Condition], separator: str) -> str | None:
    """Two conditions need a look-ahead, which `re` takes and a SPEC does not."""
    if any(condition.kind == "unknown" for condition in conditions):
        return None
    *others, last = (_regex(condition, separator) for condition in conditions)
    return "".join(f"(?={regex}$)" for regex in others) + last


def _clause(condition: Condition, glue: str) -> str:
    shortest, longest = condition.shortest, condition.longest
    if condition.kind in _VERBS:
        return f"{_VERBS[condition.kind]} “{glue.join(map(visible, condition.symbols))}”"
    if condition.kind in _CLAUSES:
        return _CLAUSES[condition.kind]
    if condition.kind == "truncated":
        return f"are truncated (over {shortest - 1:,} symbols)"
    if longest is None:
        return f"have {shortest:,} or more symbols"
    symbols = "1 symbol" if longest == 1 else f"{longest:,} symbols"
    if shortest == longest:
        return f"have {symbols}"
    return f"have {shortest:,} to {symbols}" if shortest else f"have at most {symbols}"


def _regex(condition: Condition, separator: str) -> str:
    if condition.kind in _SETS:
        return _SETS[condition.kind]
    if condition.kind in ("length", "truncated"):
        return _length_regex(condition.shortest, condition.longest, separator)
    before, after = ("(.* )?", "( .*)?") if separator else (".*", ".*")
    if condition.kind in ("begins", "equals"):
        before = ""
    if condition.kind in ("ends", "equals"):
        after = ""
    return before + "".join(map(escape_character, separator.join(condition.symbols))) + after


def _length_regex(shortest: int, longest: int | None, separator: str) -> str:
    if not separator or longest == 0:
        return f".{{{shortest},{'' if longest is None else longest}}}"
    more = f"{max(shortest - 1, 0)},{'' if longest is None else longest - 1}"
    regex = f"[^ ]+( [^ ]+){{{more}}}"
    return regex if shortest else f"({regex})?"
