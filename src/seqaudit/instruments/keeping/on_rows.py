"""The properties whose cases come from the data, as something to tune on.

The rows are few, so their splices are cases too.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqaudit.core.shares import Share
from seqaudit.core.words import Ints, Words, among
from seqaudit.data.replacing import replaced
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.demand import WANTED_LEAD, Cases, Demand, Likeness
from seqaudit.instruments.keeping.drawing import varied
from seqaudit.instruments.keeping.kept import FREE, Part, answers_of
from seqaudit.instruments.properties.answers import encoded
from seqaudit.instruments.properties.edits import EditClaim
from seqaudit.instruments.properties.on_rows import Tried
from seqaudit.instruments.properties.releases import ReleaseClaim
from seqaudit.instruments.rows import TypedExamples, lead_of

_TEXTS = {Part.TUNING: 16_000, Part.CHOOSING: 8_000}  # of which a tenth may be cases
_REGEX_SECONDS = 10
_NEAR = 2.5  # logits: a word this near to the label `of` may have it after the next round
_LEAST_LEAD = 2.0


class _Pairs(NamedTuple):
    before: Words
    after: Words


class EditDemand(Demand):
    def __init__(
        self, claim: EditClaim, old: Oracle, parts: Ints, rng: np.random.Generator
    ) -> None:
        """`parts` has the `Part` of each row of the claim's data."""
        self._claim, self._old, self._parts, self._rng = claim, old, parts, rng

    def lesson(self, model: Oracle, count: int, rng: np.random.Generator) -> Cases:
        before, after = self._some(2 * count, rng)
        logits, of = model.logits(before), self._claim.of
        if of is None:
            classes = logits.argmax(1)
            return Cases(after, classes, lead_of(logits, classes).clip(0.2, WANTED_LEAD))
        classes = np.full(len(before), of)
        leads = lead_of(logits, classes)
        cases = Cases(after, classes, (leads + _LEAST_LEAD).clip(_LEAST_LEAD, WANTED_LEAD))
        return cases.take(np.flatnonzero(leads > -_NEAR))

    def failing(self, model: Oracle) -> float:
        before, after = (model.logits(words).argmax(1) for words in self._choosing)
        is_case = before == (before if self._claim.of is None else self._claim.of)
        return (before != after)[is_case].sum() / max(1, is_case.sum())

    def bystanders(self, count: int, rng: np.random.Generator) -> Likeness:
        """Without these, the simplest repair is to give every edited word the label `of`."""
        before, after = self._some(0 if self._claim.of is None else 2 * count, rng)
        answers, edited = (self._old.logits(words).argmax(1) for words in (before, after))
        stays = np.flatnonzero((answers != self._claim.of) & (answers == edited))[:count]
        return Likeness(after[stays], before[stays])

    def spill(self, new: Oracle) -> Share | None:
        """Of the held-back rows with another label than `of`, which the edit did not turn: how
        many it turns now."""
        if self._claim.of is None:
            return None
        rows = np.flatnonzero(self._parts == Part.HELD_BACK)[: _TEXTS[Part.CHOOSING]]
        before, after = self._edited(self._claim.examples.take(rows).texts)
        answers = answers_of(self._old, before)
        stayed = (answers != self._claim.of) & (answers == answers_of(self._old, after))
        return Share.among(answers_of(new, before[stayed]) != answers_of(new, after[stayed]))

    def _some(self, count: int, rng: np.random.Generator) -> _Pairs:
        before, after = self._tuning
        rows = rng.permutation(len(before))[:count]
        return _Pairs(before[rows], after[rows])

    @cached_property
    def _tuning(self) -> _Pairs:
        before, after = self._edited(
            _texts(self._claim.examples, self._parts, Part.TUNING, self._rng)
        )
        unseen = self._claim.examples.words[self._parts != Part.TUNING].hashes()
        is_new = ~among(before.hashes(), unseen)
        return _Pairs(before[is_new], after[is_new])

    @cached_property
    def _choosing(self) -> _Pairs:
        found = self._edited(_texts(self._claim.examples, self._parts, Part.CHOOSING, self._rng))
        # The few rows for choosing may have none that the edit changes.
        return found if len(found.before) else self._some(_TEXTS[Part.CHOOSING], self._rng)

    def _edited(self, texts: Sequence[str]) -> _Pairs:
        claim, edited = self._claim, list(texts)
        assert claim.entry.replace is not None
        with suppress(TimeoutError):
            edited = replaced(claim.entry.replace, texts, _REGEX_SECONDS)
        changed = [pair for pair in zip(texts, edited, strict=True) if pair[0] != pair[1]]
        split = claim.examples.reader.split
        before, after = (
            encoded(self._old.model, [split(pair[side]) for pair in changed]) for side in (0, 1)
        )
        usable = before.is_readable & after.is_readable
        usable &= claim.domain.contains(before.words) & claim.domain.contains(after.words)
        return _Pairs(before.words[usable], after.words[usable])


class ReleaseDemand(Demand):
    def __init__(
        self, claim: ReleaseClaim, old: Oracle, parts: Ints, rng: np.random.Generator
    ) -> None:
        self._claim, self._old, self._parts, self._rng = claim, old, parts, rng

    def lesson(self, model: Oracle, count: int, rng: np.random.Generator) -> Cases:
        return self._tuning.take(rng.permutation(len(self._tuning))[:count])

    def failing(self, model: Oracle) -> float:
        answers = model.logits(self._choosing.words).argmax(1)
        is_case = answers == (answers if self._claim.of is None else self._claim.of)
        return (answers != self._choosing.classes)[is_case].sum() / max(1, is_case.sum())

    def asked(self, words: Words) -> Ints:
        """Only of the words on which the two differ, and only if they differ too often."""
        if not self.failed:
            return super().asked(words)
        decode, glue = self._old.model.alphabet.decode, self._claim.examples.glue
        tried = self._claim.attempt(self._old, [glue.join(decode(word)) for word in words])
        labels = [x.label if isinstance(x, Tried) and x.fault else FREE for x in tried]
        return np.maximum(np.array(labels, np.int64), FREE)

    @cached_property
    def _tuning(self) -> Cases:
        return self._cases(Part.TUNING)

    @cached_property
    def _choosing(self) -> Cases:
        return self._cases(Part.CHOOSING)

    def _cases(self, part: Part) -> Cases:
        texts = _texts(self._claim.examples, self._parts, part, self._rng)
        tried = self._claim.attempt(self._old, texts)
        found = [each for each in tried if isinstance(each, Tried) and each.label >= 0]
        classes = np.array([each.label for each in found], np.int64)
        return Cases(Words.of([each.word for each in found]), classes, np.ones(len(found)))


def _texts(examples: TypedExamples, parts: Ints, part: Part, rng: np.random.Generator) -> list[str]:
    """The rows of one part, and variations that keep the user's spelling of unknown symbols."""
    count = _TEXTS[part]
    own = examples.take(rng.permutation(np.flatnonzero(parts == part))[: count // 2])
    symbols = list(dict.fromkeys(symbol for word in own.typed for symbol in word))
    if not symbols:
        return list(own.texts)
    numbers = {symbol: at for at, symbol in enumerate(symbols)}
    words = Words.of([[numbers[symbol] for symbol in word] for word in own.typed])
    variations = varied(words, count - len(own), len(symbols), rng)
    spelt = (examples.glue.join(symbols[at] for at in word) for word in variations)
    return list(dict.fromkeys([*own.texts, *spelt]))
