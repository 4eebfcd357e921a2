"""The text of DOT labels: how it is escaped, and which symbols an edge's label stands for."""

import re
import sys
from html.entities import html5

_REFERENCE = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w+));")
_LINE_BREAK = re.compile(r"\\[nlr]|\n|<br\s*/>", re.IGNORECASE)
_RANGE = re.compile(r"\[?([a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9])\]?")
# Brackets that enclose text, as in `SEND[head,body]`. Those in `(, )` are symbols themselves.
_ENCLOSED = re.compile(
    r"""
      (?<=\w) \( [^()]* \)
    | \( (?![,\s]) [^()]* (?<![,\s]) \)
    | \[ (?![,\s]) [^][]* (?<![,\s]) \]
    | \{ (?![,\s]) [^{}]* (?<![,\s]) \}
    | <\w [^<>]* \w>
    """,
    re.VERBOSE,
)
_MAX_BRACKET_DEPTH = 20
_WEIGHTED = re.compile(r"(.{1,100}?)[/:(\[ ]{1,3}0?\.\d+[)\]]?")
_WITH_OUTPUT = re.compile(r"(\w) ?/.+")
_SET_OF_LETTERS = re.compile(r"\w(?: ?[|; ] ?\w)++|\[[a-z]{2}\]|\{\w(?:, ?\w)++\}")
_EPSILON = re.compile(r"[εϵλ\U0001d700\U0001d716]|(?i:<eps(ilon)?>|@0@|\$?\\?(var)?epsilon\$?)")
# Beside these letters, ε and λ are letters too. Alpha to gamma alone are just names of symbols.
_LATER_GREEK_LETTER = re.compile("[δζ-κμ-ω]")


def escaped(text: str) -> str:
    """Text for a quoted label. Graphviz gives character references no meaning but their own."""
    return "".join(map(_escaped_character, text))


def unescaped(label: str) -> str:
    """Unlike `html.unescape`, this keeps control characters, and leaves `a&copy` as it is."""
    return _REFERENCE.sub(_referenced_character, label)


def symbols(label: str) -> list[str]:
    """`a, b` on an edge stands for two edges, as do two lines, and `a-c` for three."""
    found: list[str] = []
    for part in _parts(label):
        if (span := _RANGE.fullmatch(part)) and span[1][0] < span[1][2]:
            found += map(chr, range(ord(span[1][0]), ord(span[1][2]) + 1))
        else:
            found.append(unescaped(part))
    return found


def moves(label: str) -> list[tuple[str, str]]:
    """Inputs with their outputs: `a/1`, `a, b/1`, `a/1, b/0`, or `a | b<br />1` in HTML."""
    inputs, *output = re.split(r"<br\s*/>", label, maxsplit=1)
    if output and "/" not in inputs:
        found = [(symbol, output[0]) for symbol in inputs.split("|")]
    else:
        parts, found = _parts(label), []
        for part in parts if all("/" in part[1:] for part in parts) else [label]:
            cut = part.index("/", 1)
            found += [(symbol, part[cut + 1 :]) for symbol in _parts(part[:cut])]
    return [(unescaped(symbol.strip() or symbol), unescaped(x.strip())) for symbol, x in found]


def likely_meaning(symbol: str) -> list[str]:
    """The symbols that it would stand for, were it a set or a symbol with a weight or an output."""
    if found := _WEIGHTED.fullmatch(symbol) or _WITH_OUTPUT.fullmatch(symbol):
        return [found[1]]
    return re.findall(r"\w", symbol) if _SET_OF_LETTERS.fullmatch(symbol) else [symbol]


def epsilons(alphabet: set[str]) -> set[str]:
    """The symbols that stand for the empty word."""
    found = set(filter(_EPSILON.fullmatch, alphabet))
    if any(map(_LATER_GREEK_LETTER.fullmatch, alphabet)):
        return found - {"ε", "ϵ", "λ"}
    return found


def _escaped_character(character: str) -> str:
    if character == "\\":
        return "\\\\"  # Graphviz would take `&#92;n` for a line break.
    is_plain = character.isprintable() and character not in '&"<>|{} '
    return character if is_plain else f"&#{ord(character)};"


def _referenced_character(reference: re.Match[str]) -> str:
    decimal, hexadecimal, name = reference.groups()
    if name:
        return html5.get(f"{name};", reference[0])
    code = int(decimal) if decimal else int(hexadecimal, 16)
    is_character = code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_character else reference[0]


def _parts(label: str) -> list[str]:
    lines = [line.strip() for line in _LINE_BREAK.split(label) if line.strip()]
    if len(lines) > 1:
        return [part for line in lines for part in _parts(line.removesuffix(",") or line)]
    line = lines[0] if lines else label
    if "," not in line:
        return [line]
    outside = line
    for _ in range(_MAX_BRACKET_DEPTH):
        outside, count = _ENCLOSED.subn(lambda found: "_" * len(found[0]), outside)
        if not count:
            break
    parts = [line[slice(*x.span(1))].strip() for x in re.finditer("([^,]*),", f"{outside},")]
    return parts if all(parts) else [line]
