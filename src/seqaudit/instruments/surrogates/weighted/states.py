"""Making an automaton's states readable, and saying what each one holds."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.weighted import WeightedAutomaton
from seqaudit.core.words import Floats, Ints, Word, Words
from seqaudit.instruments.surrogates.weighted.result_types import StateFacts, Walk

_MOST_SYMBOLS_READ = 60_000
_LEAST_VARIANCE = 1e-5  # as a share of the greatest
_SYMBOLS_NAMED, _WORDS_SHOWN = 6, 3
_ENOUGH_USES = 5
_LEAST_PUSH = 0.25  # of the strongest symbol's


def typical(automaton: WeightedAutomaton, words: Words) -> Words:
    """Enough of the first words to describe the states by, as the automaton reads them."""
    words = automaton.read_part(words)
    return words[words.prefix_starts() < _MOST_SYMBOLS_READ]


def in_readable_basis(automaton: WeightedAutomaton, words: Words) -> WeightedAutomaton:
    """The same answers from states that are uncorrelated, and ordered by how slowly they change.

    Any basis gives the same automaton, and the one that descent ends in means nothing. This one is
    that of slow feature analysis (Wiskott and Sejnowski, 2002).
    """
    if not _has_constant(automaton):
        return automaton
    values = automaton.trace(words)[:, 1:].astype(float)
    later = _after_symbols(words)
    if not values.size or not len(later) or not (spread := values.var(0).max()) < 1e6:
        return automaton
    mean = values.mean(0)
    variances, axes = np.linalg.eigh((values - mean).T @ (values - mean) / len(values))
    whitening = axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE * max(spread, 1e-2)))
    white = (values - mean) @ whitening
    lagged = white[later - 1].T @ white[later]
    basis = whitening @ np.linalg.eigh(lagged + lagged.T)[1][:, ::-1]
    # With two classes, every state then speaks for the second.
    leads = np.linalg.solve(basis, automaton.readout[1:, -1] - automaton.readout[1:, 0])
    basis *= np.where(leads < 0, -1, 1)

    change = np.eye(automaton.size)
    change[0, 1:], change[1:, 1:] = -mean @ basis, basis
    back = np.linalg.inv(change)
    matrices = back @ automaton.matrices @ change
    matrices[:, :, 0] = automaton.matrices[:, :, 0]  # so that rounding leaves state 0 at 1
    return replace(
        automaton,
        start=(automaton.start @ change).astype(np.float32),
        matrices=matrices.astype(np.float32),
        readout=(back @ automaton.readout).astype(np.float32),
    )


def describe_states(
    automaton: WeightedAutomaton, words: Words, unknown: str | None
) -> list[StateFacts]:
    """`unknown` is a token that cannot be typed, so no word with it is shown."""
    values, later, symbols = (
        automaton.trace(words).astype(float),
        _after_symbols(words),
        words.flat(),
    )
    if not len(later):
        return []
    uses = np.bincount(symbols, minlength=len(automaton.alphabet))
    is_common = uses >= min(_ENOUGH_USES, uses.max())
    owners, lengths = words.prefix_owners()
    unknowns = np.zeros(len(values))
    unknowns[later] = symbols == automaton.alphabet.positions.get(unknown or "")
    seen = unknowns.cumsum()
    showable = np.flatnonzero((lengths > 0) & (seen == seen[words.prefix_starts()][owners]))
    prefixes = words[owners[showable]].before(lengths[showable])
    answers = (values[later] @ automaton.readout).argmax(1)
    given = np.unique(answers) if len(np.unique(answers)) > 1 else np.arange(len(automaton.labels))

    facts = []
    for state in range(int(_has_constant(automaton)), automaton.size):
        before, after = values[later - 1, state], values[later, state]
        memory = float(before @ after / max(np.sqrt((before @ before) * (after @ after)), 1e-12))
        pushes = np.bincount(symbols, after - memory * before, len(uses)) / np.maximum(uses, 1)
        pushes = np.where(is_common, pushes, 0)
        weights = automaton.readout[state, given]
        facts.append(
            StateFacts(
                state=state,
                memory=round(memory, 3),
                sway=round(float(np.ptp(weights) * np.sqrt(np.mean(after**2))), 3),
                favours=automaton.labels[given[weights.argmax()]],
                against=automaton.labels[given[weights.argmin()]],
                raised_by=_strongest(automaton, pushes),
                lowered_by=_strongest(automaton, -pushes),
                highest=_highest(automaton, prefixes, values[showable, state]),
                lowest=_highest(automaton, prefixes, -values[showable, state]),
            )
        )
    return facts


def walk(automaton: WeightedAutomaton, word: Words, model_answer: int) -> Walk:
    """For a batch of one word."""
    word = automaton.read_part(word)
    logits = automaton.trace(word) @ automaton.readout
    ranked = np.argsort(-logits[-1], kind="stable")
    toward, against = (1, 0) if len(ranked) == 2 else (ranked[0], ranked[:2][-1])
    scores = (logits[:, toward] - logits[:, against]).astype(float)
    return Walk(
        word=automaton.alphabet.decode(word.code(0)),
        toward=automaton.labels[toward],
        against=automaton.labels[against],
        start=round(scores[0], 3),
        changes=np.diff(scores).round(3).tolist(),
        model=automaton.labels[model_answer],
    )


def _has_constant(automaton: WeightedAutomaton) -> bool:
    """Whether state 0 is always 1."""
    into_first = automaton.moves[:, :, 0]
    return bool(automaton.start[0] == 1 and (into_first == np.eye(automaton.size)[0]).all())


def _after_symbols(words: Words) -> Ints:
    """The slots of the prefixes that are not empty, in the order of `Words.flat`."""
    return np.flatnonzero(words.prefix_owners()[1] > 0)


def _strongest(automaton: WeightedAutomaton, pushes: Floats) -> Word:
    order = np.argsort(-pushes, kind="stable")[:_SYMBOLS_NAMED]
    is_strong = pushes[order] > _LEAST_PUSH * np.abs(pushes).max()
    return automaton.alphabet.decode(tuple(order[is_strong]))


def _highest(automaton: WeightedAutomaton, prefixes: Words, values: Floats) -> list[Word]:
    """The shortest among the highest, since the very highest are freaks. One from each word."""
    top = prefixes[np.argsort(-values, kind="stable")[: max(_WORDS_SHOWN, len(values) // 100)]]
    top = top[np.argsort(top.lengths, kind="stable")]
    best = top[np.sort(np.unique(top.starts, return_index=True)[1])].distinct()
    return [automaton.alphabet.decode(code) for code in best[:_WORDS_SHOWN]]
