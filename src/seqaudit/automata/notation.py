"""Sets of symbols as people write them: `[a-z0-9]`."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby


def escape_character(character: str, special: str = r"\.^$*+?{}[]|()") -> str:
    if not character.isprintable():
        return character.encode("unicode_escape").decode()
    return "\\" + character if character in special else character


def character_class(characters: Iterable[str]) -> str:
    """A regex for any one of the characters, with runs of letters and digits as ranges."""
    ordered = sorted(characters, key=lambda c: (not c.isalpha(), not c.isdigit(), c))
    if len(ordered) == 1:
        return escape_character(ordered[0])
    parts = []
    for _, group in groupby(enumerate(ordered), key=lambda pair: ord(pair[1]) - pair[0]):
        run = "".join(character for _, character in group)
        if len(run) > 2 and run.isalnum():
            parts.append(f"{run[0]}-{run[-1]}")
        else:
            parts.extend(escape_character(character, r"\^-[]") for character in run)
    return f"[{''.join(parts)}]"


def symbol_set_label(symbols: Sequence[str], alphabet: Sequence[str], most: int = 6) -> str:
    """A short name for some of an alphabet's symbols, for an edge of a drawing."""
    if len(symbols) == len(alphabet) > 2:
        return "any"
    chosen = set(symbols)
    direct = _spell(symbols, most)
    inverse = "not " + _spell([symbol for symbol in alphabet if symbol not in chosen], most)
    mostly_all = len(alphabet) - len(symbols) <= most < len(symbols)
    return inverse if mostly_all and len(inverse) + 3 < len(direct) else direct


def visible(text: str) -> str:
    """Text with control characters spelt out, so that it cannot steer a terminal or vanish."""
    return text if text.isprintable() else "".join(escape_character(c, "") for c in text)


def visible_lines(text: str) -> str:
    """As `visible`, for text whose line breaks are meant."""
    return "\n".join(map(visible, text.split("\n")))


def _spell(symbols: Sequence[str], most: int) -> str:
    if len(symbols) == 1:
        return re.sub("^ $", "␣", visible(symbols[0]))
    if symbols and all(len(symbol) == 1 for symbol in symbols):
        return character_class(symbols)
    rest = f", +{len(symbols) - most} more" if len(symbols) > most else ""
    return ", ".join(map(visible, symbols[:most])) + rest
