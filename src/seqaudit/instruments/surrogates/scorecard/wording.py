"""A scorecard's lines as people read them: `[aeiou][^a-z]`, or `{dull, flat, +80 more} film`."""

from seqaudit.automata.notation import character_class, visible
from seqaudit.automata.scorecard import Pattern, Scorecard, Slot
from seqaudit.core.words import Floats

_MOST_SPELT = 60  # characters in a class
_MOST_NAMED = 6  # symbols of a set that is cut short
_UNKNOWN = "\N{REPLACEMENT CHARACTER}"


class Wording:
    def __init__(self, card: Scorecard, leanings: Floats) -> None:
        """A set that is cut short shows the symbols with the highest `leanings` to its line."""
        symbols = card.alphabet.symbols
        self._leanings = leanings
        self._are_characters = all(len(x) == 1 or x == card.unknown for x in symbols)
        self._symbols = [
            _UNKNOWN if self._are_characters and len(symbol) > 1 else symbol for symbol in symbols
        ]

    def pattern(self, pattern: Pattern) -> str:
        """Empty for a line about the length."""
        return ("" if self._are_characters else " ").join(map(self._slot, pattern.slots))

    def _slot(self, slot: Slot) -> str:
        if slot is None:
            return "." if self._are_characters else "{any}"
        left_out = frozenset(range(len(self._symbols))) - slot
        is_negated = 0 < len(left_out) < len(slot) / 2
        order = self._leanings if is_negated else -self._leanings
        named = sorted(left_out if is_negated else slot, key=lambda x: (order[x], x))
        symbols = [self._symbols[symbol] for symbol in named]
        if self._are_characters and len(symbols) <= _MOST_SPELT:
            text = character_class(symbols).replace(" ", "␣")
            return f"[^{text[1:-1] if len(symbols) > 1 else text}]" if is_negated else text
        # A symbol that is itself punctuation must not pass for a part of the notation.
        names = [repr(x) if set(x) & set("{},+ ") else visible(x) for x in symbols[:_MOST_NAMED]]
        if len(symbols) == 1 and not is_negated:
            return names[0]
        if len(symbols) > _MOST_NAMED:
            names.append(f"+{len(symbols) - _MOST_NAMED:,} more")
        return "{" + ("any but " if is_negated else "") + ", ".join(names) + "}"


def conditions_of(pattern: Pattern) -> str:
    if pattern.longer_than is not None:
        return f"longer than {pattern.longer_than:,}"
    parts = []
    if pattern.start is not None:
        far = f"beginning in the first {pattern.start:,}"
        parts.append("at the start" if pattern.start == 1 else far)
    if pattern.end is not None:
        parts.append("at the end" if pattern.end == 1 else f"ending in the last {pattern.end:,}")
    if pattern.most is not None:
        parts.append("once" if pattern.most == 1 else f"up to {pattern.most:,} times")
    return ", ".join(parts)
