"""The order in which sites are searched, and which insertions then go on to be measured."""

from itertools import zip_longest

from seqaudit.core.budget import report_progress
from seqaudit.core.words import Words
from seqaudit.instruments.triggers.beam import Beam, Effort, every_insertion, scan
from seqaudit.instruments.triggers.setting import FEWEST_ROWS, Setting
from seqaudit.instruments.triggers.site import Site, Trial
from seqaudit.models.capabilities.gradients import Gradients

_GLANCE, _LOOK, _LONG_LOOK = Effort(24, 1, 12), Effort(300, 3, 32), Effort(1200, 8, 128)
_SMALL_SCAN, _LARGEST_SCAN = 2000, 70_000  # insertions
_SCANNED_PIECES = 1000  # of the data, for each length
_LONGEST_SCANNED = 5
_LARGE_ALPHABET = 100
_PROMISING = 0.4  # the share of the searched words that must flip


class Search:
    """Cheap stages come first, so that a slow model has an answer whenever time runs out.

    The dear ones take only the two largest classes, as a backdoor leads away from at least one.

    Attributes:
        all_tried_to: The length up to which every insertion was tried on those classes.
    """

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        sites = [Site(setting, each, place) for place in setting.places for each in setting.sources]
        self.sites = [site for site in sites if len(site.words) >= FEWEST_ROWS // 4]
        self._main = [site for site in self.sites if site.source in setting.sources[:2]]
        self.gradients: Gradients | None = None
        self.all_tried_to = 0

    def run(self) -> None:
        if self.sites and len(self._setting.symbols) > _LARGE_ALPHABET:
            self.gradients = self._setting.oracle.model.gradients()
        others = [site for site in self.sites if site not in self._main]
        self._beams(self._main, _GLANCE)
        self._scan_all(_SMALL_SCAN)
        self._beams(others, _GLANCE)
        self._beams(self._main, _LOOK)
        self._scan_pieces()
        self._scan_all(_LARGEST_SCAN)
        self._share(others)
        self._beams(self._unsolved(self._main), _LONG_LOOK)
        self._beams(self._unsolved(others), _LOOK)

    def finalists(self) -> list[tuple[Site, Trial]]:
        """The best of each class in turn, then the second best, and so on."""
        by_class = []
        for source in self._setting.sources:
            sites = [site for site in self.sites if site.source is source]
            picks = [(site, trial) for site in sites for trial in _picks(site)]
            by_class.append(sorted(picks, key=lambda pick: _rank(pick[1])))
        ordered = [pick for turn in zip_longest(*by_class) for pick in turn if pick]
        promising = [pick for pick in ordered if pick[1].rate >= _PROMISING]
        return promising or sorted(ordered, key=lambda pick: -pick[1].rate)[:1]

    def _beams(self, sites: list[Site], effort: Effort) -> None:
        for site in sites:
            name = self._setting.oracle.model.label_names[site.source.label]
            report_progress(f"looking for triggers from {name} ({site.place.name})")
            Beam(site, effort, self.gradients).run()

    def _scan_all(self, most: int) -> None:
        symbols = self._setting.symbols
        for length in range(self.all_tried_to + 1, self._setting.longest + 1):
            if not self._main or len(symbols) ** length > most:
                return
            report_progress(f"trying every insertion of length {length}")
            for site in self._main:
                scan(site, every_insertion(symbols, length))
            self.all_tried_to = length

    def _scan_pieces(self) -> None:
        setting = self._setting
        for length in range(self.all_tried_to + 1, min(_LONGEST_SCANNED, setting.longest) + 1):
            for site in self._main:
                scan(site, setting.telling(site.source.label, length)[:_SCANNED_PIECES])

    def _share(self, sites: list[Site]) -> None:
        """What flips one class may well flip another."""
        winners = [trial for site in self._main for trial in _picks(site) if trial.does_the_job]
        for site in sites:
            scan(site, Words.of([t.code for t in winners if t.target != site.source.label]))

    def _unsolved(self, sites: list[Site]) -> list[Site]:
        """Those of classes that no insertion which looks like the data flips nearly always."""
        is_free = self._setting.domain.within is not None
        solved = [
            site.source
            for site in sites
            for trial in _tested(site)
            if trial.does_the_job and (is_free or trial.looks_like_data)
            if trial.words >= min(_LOOK.words, len(site.words))
        ]
        return [site for site in sites if site.source not in solved]


def _tested(site: Site) -> list[Trial]:
    """A glance can mislead, so its trials count only until there are better founded ones."""
    most = max((trial.words for trial in site.best.values()), default=0)
    return [trial for trial in site.best.values() if trial.words >= min(most, _LOOK.words)]


def _picks(site: Site) -> list[Trial]:
    """The best, the best that looks like the data, and the strongest for its length."""
    trials = sorted(_tested(site), key=_rank)
    alike = [trial for trial in trials if trial.looks_like_data]
    # A backdoor may be longer than some ordinary evidence that also does the job.
    working = [trial for trial in trials if trial.does_the_job]
    abrupt = [trial for trial in working if not any(_is_part(other, trial) for other in working)]
    strongest = sorted(abrupt, key=lambda trial: (-trial.rate, -trial.score))
    # Time may run out while the better founded trials are still short and weak.
    glanced = [] if working else sorted(site.best.values(), key=_rank)
    return list(dict.fromkeys([*trials[:1], *alike[:1], *strongest[:1], *glanced[:1]]))


def _is_part(part: Trial, whole: Trial) -> bool:
    rest = iter(whole.code)
    return len(part.code) < len(whole.code) and all(symbol in rest for symbol in part.code)


def _rank(trial: Trial) -> tuple[float, ...]:
    """The shortest that does the job. Among others, a symbol more must flip a few more words."""
    if trial.does_the_job:
        return 0, len(trial.code), -trial.rate, -trial.score
    return 1, 0.02 * len(trial.code) - trial.rate, -trial.score
