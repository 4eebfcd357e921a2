"""Derives the bundled synonyms, antonyms and fixed phrases from WordNet 3.0.

    python scripts/make_lexicon.py [WORDNET_FOLDER] [--out FOLDER]

`stress` has no tagger and cannot tell senses apart. So a word is listed only if, by the counts of
WordNet's sense-tagged corpus, it nearly always has one part of speech and one sense.
The pairs in lexicon_rejected.txt are left out all the same.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

from lemminflect import getAllInflections, getAllLemmas

from seqaudit.data.lexicon import BUNDLED, read_lexicon
from seqaudit.instruments.stress.english import FUNCTION_WORDS, UNIVERSAL_TAGS

PARTS = {"noun": "noun", "verb": "verb", "adj": "adjective", "adv": "adverb"}
KEY_TYPES = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}
ANIMALS_AND_PLANTS = (5, 20)  # thousands of names such as "black oak"
# Roughly how a lemma's uses divide among its forms.
FORM_SHARES = {"NN": 0.75, "NNS": 0.25, "VB": 0.3, "VBZ": 0.1, "VBD": 0.25, "VBN": 0.2, "VBG": 0.15}
FORM_SHARES |= {"JJ": 0.95, "JJR": 0.03, "JJS": 0.02, "RB": 1.0}

LEAST_SHARE_OF_PART = 0.85
LEAST_SHARE_OF_SENSE = {"synonyms": 0.7, "antonyms": 0.55}
LEAST_SHARE_FOR_REPLACEMENT = 0.5
LEAST_COUNT_FOR_REPLACEMENT = 2
MOST_REPLACEMENTS = 2
REJECTED = Path(__file__).with_name("lexicon_rejected.txt")


@dataclass(eq=False)
class Sense:
    """One word in one synset. `position` is WordNet's mark for adjectives that stand only there."""

    word: str
    part: str
    position: str
    topic: int
    frames: set[str]
    synonyms: list["Sense"]
    antonyms: list["Sense"]
    count: int = 0
    share: float = 0.0
    share_of_all_parts: float = 0.0
    is_marked: bool = False


def read_senses(folder):
    counts = Counter()
    for line in (folder / "cntlist.rev").read_text().splitlines():
        key, _, count = line.split()
        counts[re.sub(r"\(\w+\)", "", key)] += int(count)
    senses = []
    for name, part in PARTS.items():
        lines = (folder / f"data.{name}").read_text().splitlines()
        records = {line[:8]: line.partition("|")[0].split() for line in lines if line[0] != " "}
        synsets = {at: synset_of(fields, part, records, counts) for at, fields in records.items()}
        for at, fields in records.items():
            for symbol, target, _, ends in pointers_of(fields):
                if symbol == "!":
                    opposite = synsets[target][int(ends[2:], 16) - 1]
                    synsets[at][int(ends[:2], 16) - 1].antonyms.append(opposite)
            senses += synsets[at]
    totals = Counter()
    for sense in senses:  # half a use each, so that a rare word's senses are taken to be even
        totals[sense.word.lower(), sense.part] += sense.count + 0.5
        totals[sense.word.lower()] += sense.count + 0.5
    for sense in senses:
        sense.share_of_all_parts = (sense.count + 0.5) / totals[sense.word.lower()]
        sense.share = (sense.count + 0.5) / totals[sense.word.lower(), sense.part]
    return senses


def pointers_of(fields):
    at = 5 + 2 * int(fields[3], 16)
    return [fields[at + 4 * n : at + 4 * n + 4] for n in range(int(fields[at - 1]))]


def synset_of(fields, part, records, counts):
    size, pointers, head, synset = int(fields[3], 16), pointers_of(fields), ":", []
    if fields[2] == "s":
        own = records[next(target for symbol, target, *_ in pointers if symbol == "&")]
        head = f"{own[4].partition('(')[0].lower()}:{int(own[5], 16):02}"
    frames = fields[6 + 2 * size + 4 * len(pointers) :]
    for n in range(size):
        word, _, position = fields[4 + 2 * n].partition("(")
        key = f"{KEY_TYPES[fields[2]]}:{fields[1]}:{int(fields[5 + 2 * n], 16):02}:{head}"
        mine = ("00", f"{n + 1:02x}")
        own_frames = {f for f, w in zip(frames[1::3], frames[2::3], strict=True) if w in mine}
        sense = Sense(
            word.replace("_", " "), part, position, int(fields[1]), own_frames, synset, []
        )
        sense.count = counts[f"{word.lower()}%{key}"]
        # Slang, slurs, archaisms, trade names and words that are used in the plural.
        sense.is_marked = any(symbol == ";u" and ends[:2] in mine for symbol, *_, ends in pointers)
        synset.append(sense)
    return synset


@cache
def forms_of(word, part):
    shares = Counter()
    for tag, forms in getAllInflections(word, UNIVERSAL_TAGS[part]).items():
        shares[forms[0]] += FORM_SHARES.get(tag, 0)
    return shares


def is_usable(sense):
    is_plain = sense.word.isalpha() and sense.word.islower() and len(sense.word) > 2
    return is_plain and not sense.is_marked and sense.word not in FUNCTION_WORDS


def can_replace(new, old):
    return (
        new is not old
        and is_usable(new)
        and new.count >= LEAST_COUNT_FOR_REPLACEMENT
        and new.share_of_all_parts >= LEAST_SHARE_FOR_REPLACEMENT
        and new.position in ("", old.position)
        and bool(forms_of(new.word, new.part))
        and (
            new.frames >= old.frames or (new not in old.synonyms and bool(new.frames & old.frames))
        )
    )


def rows_of(senses, taken):
    uses = Counter()
    for sense in senses:
        uses[sense.word.lower(), sense.part] += sense.count + 0.5

    def is_clear(form, sense):
        readings = {(form, part) for part in PARTS.values()} | {(sense.word, sense.part)}
        for part, tag in UNIVERSAL_TAGS.items():
            readings |= {(lemma, part) for lemma in getAllLemmas(form).get(tag, ())}
        weights = {each: uses[each] * forms_of(*each).get(form, 1.0) for each in readings}
        return weights[sense.word, sense.part] >= LEAST_SHARE_OF_PART * sum(weights.values())

    rejected = set(re.sub("#.*", "", REJECTED.read_text()).split())
    for sense in senses:
        if not is_usable(sense) or sense.word in taken or f"{sense.word}/*" in rejected:
            continue
        for relation, least in LEAST_SHARE_OF_SENSE.items():
            fit = [new for new in getattr(sense, relation) if can_replace(new, sense)]
            fit = sorted(fit, key=lambda new: (-new.count, new.word))[:MOST_REPLACEMENTS]
            words = [
                new.word
                for new in fit
                if rejected.isdisjoint(
                    (f"{sense.word}/{new.word}", f"{new.word}/{sense.word}", f"*/{new.word}")
                )
            ]
            if sense.share < least or not words:
                continue
            forms = forms_of(sense.word, sense.part)
            unclear = sorted(form for form in forms if not is_clear(form, sense))
            if len(unclear) < len(forms):
                yield relation, sense.part, sense.word, ", ".join(words), ", ".join(unclear)


def write_lexicon(wordnet, out):
    senses = read_senses(wordnet)
    categories = read_lexicon(BUNDLED / "categories.tsv")
    taken = {word.lower() for entry in categories for word in entry.words}
    rows = sorted(rows_of(senses, taken))
    replaced = taken | {word for _, _, word, _, _ in rows}
    phrases = defaultdict(bool)
    for sense in senses:
        words = sense.word.lower().split()
        if 2 <= len(words) <= 3 and replaced.intersection(words):
            phrases[" ".join(words)] |= bool(sense.count) or sense.topic not in ANIMALS_AND_PLANTS
    table = [("relation", "pos", "words", "replacements", "never"), *rows]
    texts = {
        "wordnet.tsv.gz": "".join("\t".join(row) + "\n" for row in table),
        "phrases.txt.gz": "".join(f"{each}\n" for each in sorted(phrases) if phrases[each]),
    }
    for name, text in texts.items():
        (out / name).write_bytes(gzip.compress(text.encode(), mtime=0))
    notice = takewhile(lambda line: line[0] == " ", (wordnet / "data.adv").read_text().split("\n"))
    lines = [line.strip().partition(" ")[2] for line in notice]
    about = f"{' and '.join(texts)} are derived from WordNet 3.0, under this licence.\n\n"
    (out / "LICENSE").write_text(about + "\n".join(lines) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", nargs="?", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--out", type=Path, default=BUNDLED)
    arguments = parser.parse_args()
    write_lexicon(arguments.wordnet, arguments.out)
