"""The rows that each kind of loss touches, with pairs of texts that show it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from seqaudit.core.budget import OutOfTime
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.robustness.reading import confirmed_pair, has_unknown, spelling
from seqaudit.instruments.robustness.result_types import (
    Loss,
    LossKind,
    Truncation,
    Twins,
)
from seqaudit.instruments.robustness.truncation import (
    has_graded_scores,
    part_read,
)
from seqaudit.instruments.rows import Rows

_EXAMPLES, _TRIES = 2, 5
_COMMONEST = 10
_SAME_MARGIN = 3e-4  # margins are rounded to four places

_Pair = tuple[str, str, tuple[str, str] | None]
"""Two texts that should be read alike, with their labels if both are rows."""


class LossFinder:
    """Each kind of loss is None if it touches no row."""

    def __init__(self, oracle: Oracle, rows: Rows) -> None:
        self._oracle, self._rows, self._examples = oracle, rows, rows.examples
        self.drops_unknown = sum(map(len, rows.examples.typed)) > int(
            rows.examples.words.lengths.sum()
        )

    def unknown(self) -> Loss | None:
        examples, touched = self._examples, has_unknown(self._examples)
        by_row = {
            row: dict.fromkeys(examples.reader.unknown_symbols(examples.typed[row]))
            for row in np.flatnonzero(touched).tolist()
        }
        counts = Counter(symbol for own in by_row.values() for symbol in own)
        commonest = [symbol for symbol, _ in counts.most_common(_COMMONEST)]

        def pairs() -> Iterator[_Pair]:
            for row, own in by_row.items():
                typed = examples.typed[row]
                if self.drops_unknown:
                    twin = [symbol for symbol in typed if symbol not in own]
                elif other := next((symbol for symbol in commonest if symbol not in own), None):
                    twin = [other if symbol in own else symbol for symbol in typed]
                else:
                    continue
                yield examples.texts[row], examples.glue.join(twin), None

        return self._loss("unknown", touched, pairs(), counts)

    def characters(self) -> Iterator[Loss | None]:
        """Those of a text that are missing from its symbols: changed in case, or else deleted."""
        examples = self._examples
        lost: dict[LossKind, dict[int, list[str]]] = {"case": {}, "deletion": {}}
        for row, (text, typed) in enumerate(zip(examples.texts, examples.typed, strict=True)):
            if examples.glue.join(typed) == text:
                continue
            self._oracle.budget.check()
            kept = set(unicodedata.normalize("NFC", "".join(typed)))
            for character in sorted(set(unicodedata.normalize("NFC", text)) - kept):
                if not character.isspace():
                    kind: LossKind = "case" if character.swapcase() in kept else "deletion"
                    lost[kind].setdefault(row, []).append(character)
        if not lost["case"]:
            lost["case"] = self._capitals_ignored()
        for kind, by_row in lost.items():
            touched = np.bincount(np.fromiter(by_row, int), minlength=len(examples)) > 0
            counts = Counter(character for own in by_row.values() for character in own)
            pairs = (self._without(row, own, kind) for row, own in by_row.items())
            yield self._loss(kind, touched, pairs, counts)

    def truncated(self, truncation: Truncation) -> Loss | None:
        examples = self._examples
        touched = examples.words.lengths > truncation.length

        def pairs() -> Iterator[_Pair]:
            for row in np.flatnonzero(touched).tolist():
                word, length = spelling(self._oracle, examples, row), truncation.length
                kept = word[:length] if truncation.keeps == "first" else word[-length:]
                yield examples.texts[row], examples.glue.join(kept), None

        return self._loss("truncation", touched, pairs(), Counter())

    def collisions(self, truncation: Truncation | None) -> Loss | None:
        examples, names = self._examples, self._oracle.model.label_names
        texts, labels = examples.texts, examples.labels.tolist()
        is_exact = truncation is not None and truncation.is_exact
        hashes = part_read(examples.words, truncation if is_exact else None).hashes()
        _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        groups = defaultdict(list)
        for row in np.flatnonzero((sizes[group] > 1) & (examples.labels != UNLABELLED)).tolist():
            groups[group[row]].append(row)
        touched = np.zeros(len(examples), bool)
        pairs: list[_Pair] = []
        for members in groups.values():
            # A text that has two labels by itself is a fault of the data, not of preprocessing.
            texts_of: dict[int, dict[str, None]] = defaultdict(dict)
            for row in members:
                texts_of[labels[row]][texts[row]] = None
            pair = None
            for row in members:
                others = (label for label in texts_of if label != labels[row])
                rivals = ((text, x) for x in others for text in texts_of[x] if text != texts[row])
                if rival := next(rivals, None):
                    touched[row] = True
                    pair = texts[row], rival[0], (names[labels[row]], names[rival[1]])
            pairs += [pair] if pair else []
        return self._loss("collision", touched, pairs, Counter())

    def _capitals_ignored(self) -> dict[int, list[str]]:
        """Each row's capitals, if a model that is handed them is seen to ignore them."""
        examples = self._examples
        reader, texts = examples.reader, examples.texts
        cased = [row for row, text in enumerate(texts) if text != text.lower()]
        has_both_cases = cased and any(text != text.upper() for text in texts)
        if not has_both_cases or not has_graded_scores(self._rows):
            return {}
        for row in cased[:_TRIES]:
            lower = texts[row].lower()
            word = reader.split(lower)
            is_handed = word != examples.typed[row] and not reader.unknown_symbols(word)
            if not is_handed or not self._twins(texts[row], lower):
                return {}
        return {row: sorted(set(texts[row]) - set(texts[row].lower())) for row in cased}

    def _without(self, row: int, characters: list[str], kind: LossKind) -> _Pair:
        text = unicodedata.normalize("NFC", self._examples.texts[row])
        if kind == "deletion":
            return text, self._examples.glue.join(self._examples.typed[row]), None
        return text, "".join(x.swapcase() if x in characters else x for x in text), None

    def _twins(
        self, first: str, second: str, labels: tuple[str, str] | None = None
    ) -> Twins | None:
        self._oracle.budget.check()
        cases = confirmed_pair(self._oracle, self._examples, [first, second])
        if cases is None or first == second or cases[0].label != cases[1].label:
            return None
        if abs(cases[0].margin - cases[1].margin) > _SAME_MARGIN:
            return None
        return Twins(first=cases[0], second=cases[1], labels=labels)

    def _loss(
        self, kind: LossKind, touched: Bools, pairs: Iterable[_Pair], counts: Counter[str]
    ) -> Loss | None:
        if not touched.any():
            return None
        shortest = sorted(islice(pairs, 50), key=lambda pair: (not pair[1], len(pair[0])))
        twins: list[Twins] = []
        with suppress(OutOfTime):  # The counts stand without examples.
            twins += islice(filter(None, (self._twins(*x) for x in shortest[:_TRIES])), _EXAMPLES)
        labels = self._examples.labels
        is_labelled, right = labels != UNLABELLED, self._rows.answers == labels
        inside, outside = (right[is_labelled & chosen] for chosen in (touched, ~touched))
        return Loss(
            kind=kind,
            rows=Share.among(touched),
            commonest=dict(counts.most_common(_COMMONEST)),
            accuracy=Share.among(inside) if len(inside) else None,
            accuracy_elsewhere=Share.among(outside) if len(outside) else None,
            examples=twins,
        )
