"""Pairs in the layouts of BLiMP, Gulordava et al., CLAMS and Goldberg's logs."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from seqaudit.core.errors import InputError, listing
from seqaudit.data.pairs.pair import Pair, Span, Target, facts_of, frame_of, tidy, whole_number

Row = tuple[int, Mapping[str, str]]

GULORDAVA_KEY = "len_prefix"
VERDICT_LINE = re.compile(r'\s*"?(true|false)"?\s*[\t,;|]\s*([^\t]*?)[\s,;|]*', re.IGNORECASE)
LOG_LINE = re.compile(r"(?:True|False)\t(\d+)\t(\S+)\t\S+\t(\S+)\t\S+\t(b['\"].*['\"])\s*")

_MASK = "***mask***"
_NUMBERS = {"sing": "singular", "plur": "plural"}


def blimp_pair(cells: Mapping[str, str], source: str, line: int) -> Pair:
    term = cells.get("linguistics_term")
    facts = facts_of(
        condition=tidy(cells.get("uid", "")),
        phenomenon="argument_structure" if term == "s-selection" else term,
        field=cells.get("field", "").replace("/", "_"),
    )
    good, bad = (tidy(cells.get(f"sentence_{side}", "")) for side in ("good", "bad"))
    pair = Pair(good, bad, source, line, None, facts, "blimp")
    for prefixes, forms in (
        (("one_prefix_prefix",) * 2, ("one_prefix_word_good", "one_prefix_word_bad")),
        (("two_prefix_prefix_good", "two_prefix_prefix_bad"), ("two_prefix_word",) * 2),
    ):
        if cells.get(forms[0]):
            spans = (
                span_after(sentence, cells.get(prefix, ""), cells.get(form, ""), pair.place)
                for sentence, prefix, form in zip((good, bad), prefixes, forms, strict=True)
            )
            return replace(pair, target=Target(*spans))
    return pair


def span_after(sentence: str, prefix: str, form: str, place: str) -> Span:
    """Where `form` stands in a sentence that begins with `prefix`."""
    prefix, form = tidy(prefix), tidy(form)
    start = len(sentence) - len(sentence[len(prefix) :].lstrip())
    if not (form and sentence.startswith(prefix) and sentence.startswith(form, start)):
        raise InputError(
            f"{place}: {sentence[:120]!r} does not begin with its prefix {prefix[:120]!r} and "
            f"then its form {form[:40]!r}."
        )
    return start, start + len(form)


def gulordava_pairs(rows: Iterable[Row], source: str) -> Iterator[Pair]:
    """An item is two rows in either order, with the correct form and the wrong one."""
    waiting = iter(rows)
    for line, row in waiting:
        if missing := [name for name in ("sent", "form", "class") if name not in row]:
            raise InputError(f"{source} looks like Gulordava's, but lacks {listing(missing)}.")
        place, (_, other) = f"{source}, line {line}", next(waiting, (line, row))
        forms = {each["class"].strip().lower(): tidy(each["form"]) for each in (row, other)}
        words = tidy(row["sent"]).removesuffix("<eos>").split()
        same = other["sent"].split() == row["sent"].split()
        if not (same and forms.get("correct") and forms.get("wrong")):
            raise InputError(
                f"{place} and the next row are not one item: the same sent, each with a form, of "
                "the classes correct and wrong."
            )
        index = whole_number(row[GULORDAVA_KEY], GULORDAVA_KEY, place)
        if index >= len(words):
            raise InputError(f"{place}: len_prefix is {index}, but sent has {len(words)} words.")
        cells = {name: value.strip() for name, value in row.items()}
        attractors, distance = (
            str(whole_number(cells[name], name, place)) if cells.get(name) else None
            for name in ("n_attr", "len_context")
        )
        instance = cells.get("constr_id")
        facts = facts_of(
            condition=cells.get("pattern"),
            type="nonce" if cells.get("type") == "generated" else cells.get("type"),
            attractors=attractors,
            distance=distance,
            subject_number=_NUMBERS.get(cells.get("correct_number", "").lower()),
            cluster=instance and f"{cells.get('pattern')} {instance}",
        )
        both = forms["correct"], forms["wrong"]
        yield Pair.around(frame_of(words, index), both, source, line, facts, "gulordava")


def verdict_pairs(lines: Iterable[tuple[int, str]], source: str, name: str) -> Iterator[Pair]:
    """`True` and a sentence, then one or more lines of `False` and a partner of it."""
    facts, good, alone = facts_of(condition=name), "", 0
    for line, text in lines:
        if not (match := VERDICT_LINE.fullmatch(text)):
            raise InputError(f"{source}, line {line} is not True or False, a tab and a sentence.")
        sentence = tidy(match[2])
        if re.fullmatch(r'"(?:[^"]|"")*+"', sentence):
            sentence = sentence[1:-1].replace('""', '"')
        if match[1].lower() == "true":
            if alone:
                break
            good, alone = sentence, line
        else:
            yield Pair(good, sentence, source, alone or line, None, facts, "marvin-linzen")
            alone = 0
    if alone:
        raise InputError(f"{source}, line {alone}: no False sentence follows this True one.")


def logged_pairs(lines: Iterable[tuple[int, str]], source: str) -> Iterator[Pair]:
    """The items that Goldberg's program scored. Its notes of skipped ones hold no sentence."""
    for line, text in lines:
        if not text.startswith(("True", "False")):
            continue
        try:
            match = LOG_LINE.fullmatch(text)
            before, after = ast.literal_eval(match[4] if match else "").decode().split(_MASK)
        except (ValueError, SyntaxError, AttributeError, MemoryError, RecursionError):
            raise InputError(
                f"{source}, line {line} is not a result with one {_MASK} in its sentence."
            ) from None
        assert match is not None
        facts = facts_of(attractors=match[1])
        yield Pair.around((before, after), (match[2], match[3]), source, line, facts, "gulordava")
