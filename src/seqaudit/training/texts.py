"""From rows of text to a data set: symbols, classes, and an account of what was left out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Ints, Word
from seqaudit.data.examples import MAX_WORD_LENGTH, parse_verdict
from seqaudit.data.labelled import Row
from seqaudit.data.labels import class_numbers
from seqaudit.data.sentence import Tokens, symbols_of, usual_tokens
from seqaudit.data.splits import TRAIN
from seqaudit.data.vocabulary import Vocabulary, special_role
from seqaudit.training.dataset import Dataset

MAX_TOKENS = 20_000

_UNKNOWN = "<unk>"


def dataset_from_rows(
    rows: Sequence[Row],
    rng: np.random.Generator,
    *,
    labelled: bool = True,
    vocabulary: Vocabulary | None = None,
    tokens: Tokens | None = None,
    accept: str | None = None,
    max_length: int | None = None,
) -> tuple[Dataset, list[str]]:
    """The data set, and a sentence for each choice made and each kind of row left out.

    Args:
        vocabulary: The symbols to embed. Otherwise they are those of the rows.
        tokens: What a symbol is. Otherwise words if most rows hold a space, else characters.
        accept: Of two classes, the one that counts as accepting.
    """
    notes: list[str] = []
    words = _split(rows, vocabulary, tokens, notes)
    longest = min(max_length or MAX_WORD_LENGTH, MAX_WORD_LENGTH)
    kept = [at for at, word in enumerate(words) if len(word) <= longest]
    if len(kept) < len(rows):
        notes.append(
            f"Rows left out for having over {longest:,} symbols: {len(rows) - len(kept):,}."
        )
    if not kept:
        raise InputError(f"Every word is longer than {longest:,} symbols.")
    labels, classes = None, None
    if labelled:
        labels, classes = _classes([rows[at].label for at in kept], accept)
        pairs = [(words[at], label) for at, label in zip(kept, labels.tolist(), strict=True)]
        firsts = _without_repeats(pairs, notes)
        kept, labels = [kept[at] for at in firsts], labels[firsts]
        sizes = zip(classes or ("reject", "accept"), np.bincount(labels), strict=True)
        if rare := [name for name, size in sizes if size < 3]:
            notes.append(f"Classes with too few words to test, or misspelt: {listing(rare)}.")
    given = _own_splits(rows, words, kept, notes)
    words = [words[at] for at in kept]
    vocabulary = vocabulary or _vocabulary(words)
    vocabulary, words = _known(words, [rows[at].place for at in kept], vocabulary, notes)
    coded = vocabulary.alphabet.encode(words)
    return Dataset.of(vocabulary, coded, labels, rng, classes=classes, given=given), notes


def _own_splits(
    rows: Sequence[Row], words: Sequence[Word], kept: Sequence[int], notes: list[str]
) -> Ints | None:
    """The part that the data names for each kept row. A word in several goes to the last."""
    parts: dict[Word, int] = {}
    for word, row in zip(words, rows, strict=True):
        parts[word] = max(parts.get(word, TRAIN), row.split or TRAIN)
    given = np.array([parts[words[at]] for at in kept])
    if (given == TRAIN).all() or not (given == TRAIN).any():
        return None
    notes.append("Words that the data marks as dev or test are not trained on.")
    return given


def _split(
    rows: Sequence[Row], vocabulary: Vocabulary | None, tokens: Tokens | None, notes: list[str]
) -> list[Word]:
    if tokens not in (None, "characters", "words"):
        raise InputError(f"--tokens is {tokens!r}, but must be characters or words.")
    if tokens is None and all(row.symbols is not None for row in rows):
        return [row.symbols or () for row in rows]
    if vocabulary is not None and tokens is None:
        return [vocabulary.alphabet.split_composing(row.text) for row in rows]
    if tokens is None:
        tokens = usual_tokens([row.text for row in rows])
        symbol = "character" if tokens == "characters" else "run of characters between spaces"
        notes.append(f"Each {symbol} is a symbol (see --tokens).")
    if tokens == "characters":
        return [symbols_of(row.text, tokens) for row in rows]
    whole = [row.symbols or symbols_of(row.text, tokens) for row in rows]
    words = [tuple(x for x in word if special_role(x) in (None, "unk")) for word in whole]
    if dropped := sum(map(len, whole)) - sum(map(len, words)):
        notes.append(f"Markers such as <eos> and <pad> taken out of the words: {dropped:,}.")
    return words


def _classes(texts: Sequence[str], accept: str | None) -> tuple[Ints, tuple[str, ...] | None]:
    """Class numbers, and the names of the classes unless they are plain verdicts."""
    names = sorted(set(texts))
    verdicts = {name: parse_verdict(name) for name in names}
    if accept is None and set(verdicts.values()) == {False, True} and not _is_a_scale(names):
        are_names = len(names) == 2 and all(name.lower()[:3] in ("pos", "neg") for name in names)
        named = tuple(sorted(names, key=lambda name: bool(verdicts[name]))) if are_names else None
        return np.array([verdicts[text] for text in texts], np.int64), named
    if len(names) == 1:
        raise InputError(f"Every row has the label {names[0]!r}. A classifier needs two or more.")
    numbers, classes = class_numbers(texts, max(2, len(texts) / 2))
    folded = Counter(name.casefold() for name in names)
    if alike := [name for name in names if folded[name.casefold()] > 1 and len(name) > 1]:
        raise InputError(f"The labels {listing(alike)} differ only in case. Spell each one way.")
    if accept is not None:
        if len(names) != 2 or accept not in names:
            raise InputError(
                f"--accept must name one of two classes, but there are {listing(names)}."
            )
        if classes[0] == accept:
            return 1 - numbers, classes[::-1]
    return numbers, classes


def _is_a_scale(names: Sequence[str]) -> bool:
    """-1, 0 and 1 are three classes, though each alone could be a verdict."""
    return "-1" in names and any(name.startswith("0") for name in names)


def _without_repeats(pairs: Sequence[tuple[Word, int]], notes: list[str]) -> list[int]:
    firsts: dict[tuple[Word, int], int] = {}
    for at, pair in enumerate(pairs):
        firsts.setdefault(pair, at)
    if repeats := len(pairs) - len(firsts):
        notes.append(f"Rows left out for repeating a word with its label: {repeats:,}.")
    if torn := sum(count > 1 for count in Counter(word for word, _ in firsts).values()):
        notes.append(f"Words with more than one label, kept with each: {torn:,}.")
    return list(firsts.values())


def _vocabulary(words: Sequence[Word]) -> Vocabulary:
    counts = Counter(symbol for word in words for symbol in word)
    if not counts:
        raise InputError("Every word is empty.")
    if all(len(symbol) == 1 for symbol in counts) and len(counts) <= MAX_TOKENS:
        return Vocabulary(tuple(sorted(counts)))
    # A token seen once teaches more as the unknown token than as itself.
    common = [t for t, n in counts.most_common(MAX_TOKENS) if n > 1 and special_role(t) is None]
    if not common:
        raise InputError("No token occurs twice. Try --tokens characters.")
    unknown = [_UNKNOWN] if len(common) < len(counts) else []
    return Vocabulary((*sorted(common), *unknown))


def _known(
    words: list[Word], places: Sequence[str], vocabulary: Vocabulary, notes: list[str]
) -> tuple[Vocabulary, list[Word]]:
    """With the unknown token, if one is needed, in place of symbols outside the vocabulary."""
    known, unknown = vocabulary.alphabet.positions, vocabulary.token_for("unk")
    strangers = [(at, s) for at, word in enumerate(words) for s in word if s not in known]
    if not strangers:
        return vocabulary, words
    if unknown is None:
        at, symbol = strangers[0]
        raise InputError(
            f"{places[at]}: the symbol {symbol!r} is not in the alphabet ({listing(known)})."
        )
    notes.append(f"Rare or unlisted symbols read as {unknown}: {len(strangers):,}.")
    words = [tuple(symbol if symbol in known else unknown for symbol in word) for word in words]
    return vocabulary.with_unknown(), words
