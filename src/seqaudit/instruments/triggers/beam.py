"""Two searches at a site: a beam that follows the scores, and a scan that needs no hint."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Code, Ints, Words
from seqaudit.instruments.triggers.places import inserted
from seqaudit.instruments.triggers.site import Site, Trial
from seqaudit.models.capabilities.gradients import Gradients

_PROBES = 4  # words on which likeness to the data is judged before a race
_SCAN_FINALISTS, _SCAN_WORDS = 4, 64


@dataclass(frozen=True)
class Effort:
    """The insertions that are raced in one step, those that stay, and the words that they meet."""

    insertions: int
    width: int
    words: int


class Beam:
    """Grows the best insertions by a symbol at either end, and then swaps one of their symbols.

    Those that look like the data have a beam of their own, so that odd ones cannot crowd them out.
    """

    def __init__(self, site: Site, effort: Effort, gradients: Gradients | None) -> None:
        self._site, self._setting, self._effort = site, site.setting, effort
        self._gradients = gradients

    def run(self) -> None:
        """Ends at the first length at which an insertion does the job."""
        site, beam = self._site, list[Trial]()
        for length in range(1, self._setting.longest + 1):
            earlier = [trial.code for trial in site.best.values() if len(trial.code) == length]
            proposed = [Words.of(earlier), self._seeds(length), self._grown(beam)]
            beam = self._best_of(Words.stack(proposed))
            if length > 1 and beam and self._effort.width > 1:
                beam = self._best_of(self._swapped(beam))
            if finished := [trial for trial in beam if self._is_final(trial)]:
                self._best_of(_shortened(finished[0].code))
                return

    def _is_final(self, trial: Trial) -> bool:
        is_valid = trial.looks_like_data or self._setting.domain.within is not None
        return trial.does_the_job and is_valid

    def _best_of(self, insertions: Words) -> list[Trial]:
        site, effort = self._site, self._effort
        insertions = insertions[insertions.lengths > 0].distinct()
        if not len(insertions):
            return []
        site.tried += len(insertions)
        # Each race starts on other words, so that no few of them steer the whole search.
        words = site.words[self._setting.rng.permutation(len(site.words))[: effort.words]]
        groups = [insertions]
        if self._setting.domain.within is None:
            are_alike = site.looks_like_data(insertions, words[:_PROBES]) > 0.7
            groups = [insertions[are_alike], insertions[~are_alike]]
        winners = [site.race(group, words, effort.width) for group in groups]
        return site.record(Words.stack(winners), effort.words)

    def _seeds(self, length: int) -> Words:
        setting, label, most = self._setting, self._site.source.label, self._effort.insertions
        if len(setting.symbols) ** length <= most:
            return every_insertion(setting.symbols, length)
        count = most // 2 if length == 1 else most // 6
        seeds = [
            setting.telling(label, length)[:count],
            setting.telling(label, length, self._site.place)[: most // 6],
        ]
        if length == 1 and self._gradients is not None:
            seeds.append(Words.rows(self._steepest((), 0, None, count)[:, None]))
        return Words.stack(seeds)

    def _grown(self, beam: Sequence[Trial]) -> Words:
        grown: list[Code] = []
        for trial in beam:
            code, count = trial.code, self._effort.insertions // (3 * len(beam))
            for at in (0, len(code)):
                symbols = self._symbols_for(code, at, trial.target, count)
                grown += [(*code[:at], symbol, *code[at:]) for symbol in (*code, *symbols)]
        return Words.of(grown)

    def _swapped(self, beam: Sequence[Trial]) -> Words:
        """The beam, and each change of one symbol in the best of each kind."""
        leaders = {trial.looks_like_data: trial for trial in reversed(beam)}.values()
        swapped = [trial.code for trial in beam]
        for trial in leaders:
            code = trial.code
            count = self._effort.insertions // (len(leaders) * len(code))
            for at in range(len(code)):
                rest = code[:at] + code[at + 1 :]
                symbols = self._symbols_for(rest, at, trial.target, count)
                swapped += [(*rest[:at], symbol, *rest[at:]) for symbol in symbols]
        return Words.of(swapped)

    def _symbols_for(self, code: Code, at: int, target: int, count: int) -> list[int]:
        """The symbols that are worth trying at a position of an insertion."""
        setting = self._setting
        if len(setting.symbols) <= count:
            return setting.symbols.tolist()
        singles = [each.code[0] for each in self._site.best.values() if len(each.code) == 1]
        telling = setting.telling(self._site.source.label, 1).flat()
        if self._gradients is None:
            return [*singles, *telling[:count].tolist()]
        steepest = self._steepest(code, at, target, count - count // 4)
        return [*singles, *steepest.tolist(), *telling[: count // 4].tolist()]

    def _steepest(self, code: Code, at: int, target: int | None, count: int) -> Ints:
        """By the gradient at random stand-ins. With no target, any other class will do."""
        assert self._gradients is not None
        site, setting = self._site, self._setting
        setting.oracle.budget.check()
        words = site.words[setting.rng.permutation(len(site.words))[: self._effort.words // 4]]
        stand_ins = setting.random_insertions(len(words), 1).flat().tolist()
        insertions = Words.of([(*code[:at], symbol, *code[at:]) for symbol in stand_ins])
        positions = site.place.positions(words)
        edited = inserted(words, positions, insertions)
        inside = setting.domain.cap(edited.longest) >= edited.lengths
        if not inside.any():
            return setting.symbols[:0]
        labels = np.eye(len(setting.oracle.model.labels))
        towards = labels.mean(0) if target is None else labels[target]
        weights = np.tile(towards - labels[site.source.label], (inside.sum(), 1))
        effects = self._gradients.effects(edited[inside], weights, positions[inside, None] + at)
        # NaN is sorted last.
        return setting.symbols[np.argsort(-effects.mean((0, 1))[setting.symbols])[:count]]


def scan(site: Site, insertions: Words) -> None:
    """Give each insertion one try on the word that is hardest to flip, as a backdoor flips all."""
    if len(insertions):
        winners = site.race(insertions, site.hardest_first()[:_SCAN_WORDS], _SCAN_FINALISTS, 1)
        site.tried += len(insertions)
        best = site.record(winners, _SCAN_WORDS)[0]
        while best.does_the_job and len(best.code) > 1:
            best = site.record(_shortened(best.code), _SCAN_WORDS)[0]


def every_insertion(symbols: Ints, length: int) -> Words:
    return Words.rows(symbols[np.indices([len(symbols)] * length).reshape(length, -1).T])


def _shortened(code: Code) -> Words:
    return Words.of([code[:at] + code[at + 1 :] for at in range(len(code))])
