"""From a pair's two sentences to the queries that a model gets, or to why there are none."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from seqaudit.data.pairs.pair import Pair, Span, Target
from seqaudit.instruments.syntax.plan import Plan
from seqaudit.models.capabilities.scorer import UNREADABLE, WORD_START, Query, Scorer, Tokens

MAX_PLL_TOKENS = 1024  # a sentence is run once for each of its tokens

_NOT_ONE_TOKEN = "a form is not one token of the vocabulary"
_UNKNOWN = "a word that decides the pair is outside the vocabulary"


class Skipped(Exception):
    """Its message says why a pair cannot be scored."""


class Reading(NamedTuple):
    """One sentence of a pair.

    Attributes:
        tokens: What the model is given, less the tokens around a text.
        scored: Those whose scores are summed. The queries read them first, in order.
        subtracts_last: Whether the very last read counts against the score.
    """

    tokens: Tokens
    scored: range
    queries: list[Query]
    subtracts_last: bool = False

    @property
    def reads(self) -> int:
        return sum(len(query.reads) for query in self.queries)


class Reader:
    def __init__(self, scorer: Scorer, plan: Plan) -> None:
        self._scorer, self._plan = scorer, plan

    def readings(self, pairs: Sequence[Pair]) -> list[tuple[Reading, Reading] | str]:
        """For each pair the good and the bad sentence, or the reason to skip it."""
        cuts = [pair.flaw or self._cuts(pair) for pair in pairs]
        texts = list(
            {text for own in cuts if not isinstance(own, str) for side in own for text in side}
        )
        tokens = dict(zip(texts, self._scorer.tokenize(texts) if texts else [], strict=True))
        found: list[tuple[Reading, Reading] | str] = []
        for pair, own in zip(pairs, cuts, strict=True):
            try:
                found.append(own if isinstance(own, str) else self._both(pair, own, tokens))
            except Skipped as reason:
                found.append(str(reason))
        return found

    def _cuts(self, pair: Pair) -> list[tuple[str, ...]] | str:
        """For each sentence: before the target, through it, and what the model is given."""
        method = self._plan.method
        if method == "sentence":
            return [("", pair.good, pair.good), ("", pair.bad, pair.bad)]
        try:
            target = _prefix_target(pair) if method == "prefix" else _masked_target(pair)
        except Skipped as reason:
            return str(reason)

        def cut(text: str, span: Span) -> tuple[str, ...]:
            # The space before a word belongs to the word.
            through = text[: span[1]]
            return text[: span[0]].rstrip(), through, through if method == "prefix" else text

        return [cut(pair.good, target.good), cut(pair.bad, target.bad)]

    def _both(
        self, pair: Pair, cuts: Sequence[tuple[str, ...]], tokens: Mapping[str, Tokens]
    ) -> tuple[Reading, Reading]:
        good, bad = (self._reading(*(tokens[text] for text in side)) for side in cuts)
        if self._unknown_words(pair.good, good.tokens) != self._unknown_words(pair.bad, bad.tokens):
            raise Skipped(_UNKNOWN)
        if self._plan.protocol and pair.origin in ("gulordava", "linzen"):
            # The published program looks forms up as they are, capitals included.
            for reading, (before, through, _) in zip((good, bad), cuts, strict=True):
                spelt = self._scorer.spell(reading.tokens.ids[reading.scored[0]])
                if spelt.strip() != through[len(before) :].strip():
                    raise Skipped(_NOT_ONE_TOKEN)
        return good, bad

    def _unknown_words(self, text: str, tokens: Tokens) -> list[str]:
        if (unknown := self._scorer.unknown) not in tokens.ids:
            return []
        pieces = zip(tokens.ids, tokens.spans, strict=True)
        return [text[start:end].casefold() for token, (start, end) in pieces if token == unknown]

    def _reading(self, before: Tokens, through: Tokens, given: Tokens) -> Reading:
        scorer, plan, ids = self._scorer, self._plan, given.ids
        scored = range(len(before.ids), len(through.ids))
        if UNREADABLE in ids:
            raise Skipped("a symbol is outside the vocabulary, which has no unknown token")
        if scorer.mask in ids:
            raise Skipped("a sentence holds the mask token")
        if ids[: scored.start] != before.ids or ids[: scored.stop] != through.ids:
            raise Skipped("a token lies across the edge of the word compared")
        if plan.method != "sentence":
            if len(scored) != 1 and (plan.protocol or scorer.mask is not None):
                raise Skipped(_NOT_ONE_TOKEN)
            if scorer.unknown in ids[scored.start : scored.stop]:
                raise Skipped(_UNKNOWN)
        if scorer.mask is None and not scorer.opening:
            scored = range(max(1, scored.start), scored.stop)
        if not scored:
            raise Skipped("there is no token to score")
        return self._causal(given, scored) if scorer.mask is None else self._masked(given, scored)

    def _causal(self, given: Tokens, scored: range) -> Reading:
        scorer = self._scorer
        ids, lag = (*scorer.opening, *given.ids), len(scorer.opening) - 1
        reads = [(at + lag, given.ids[at]) for at in scored]
        subtracts = False
        if self._plan.score_end and scorer.end is not None:
            reads.append((len(ids) - 1, scorer.end))
        if self._plan.word_boundary and scorer.word_starts:
            reads.append((len(ids) - 1, WORD_START))
            if subtracts := reads[0][1] in scorer.word_starts:
                reads.append((reads[0][0], WORD_START))
        self._check_length(max(reads)[0] + 1)
        return Reading(given, scored, [Query(ids, tuple(reads))], subtracts)

    def _masked(self, given: Tokens, scored: range) -> Reading:
        scorer, words = self._scorer, given.words
        assert scorer.mask is not None
        ids, shift = (*scorer.opening, *given.ids, *scorer.closing), len(scorer.opening)
        self._check_length(len(ids))
        queries = []
        for at in scored:
            end = at + 1
            if self._plan.pll == "word-l2r" and words[at] is not None:
                while end < len(words) and words[end] == words[at]:
                    end += 1
            masked = (*ids[: at + shift], *[scorer.mask] * (end - at), *ids[end + shift :])
            queries.append(Query(masked, ((at + shift, given.ids[at]),)))
        return Reading(given, scored, queries)

    def _check_length(self, length: int) -> None:
        limit = self._scorer.limit
        if self._plan.pll:
            limit = min(limit, MAX_PLL_TOKENS)
        if length > limit:
            raise Skipped(f"a sentence is over the limit of {limit:,} tokens")


def _prefix_target(pair: Pair) -> Target:
    if pair.target is not None:
        return pair.target
    if pair.origin == "blimp":
        raise Skipped("BLiMP gives no prefix for this paradigm")
    if (target := _one_word(pair)).good[0] == 0:
        raise Skipped("the sentences differ in their first word, so there is no prefix")
    return target


def _masked_target(pair: Pair) -> Target:
    if pair.target is not None:
        (a, b), (c, d) = pair.target
        if (pair.good[:a], pair.good[b:]) == (pair.bad[:c], pair.bad[d:]):
            return pair.target
    return _one_word(pair)


def _one_word(pair: Pair) -> Target:
    if (target := pair.one_word) is None:
        raise Skipped("the sentences do not differ in exactly one word")
    return target
