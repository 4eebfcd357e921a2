"""The edits that a run may make to a text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.data.lexicon import SYNONYMS, Lexicon
from seqaudit.instruments.stress.edits import Edit
from seqaudit.instruments.stress.english import is_plain_claim
from seqaudit.instruments.stress.substitutions import Substituter
from seqaudit.instruments.stress.surface import SURFACE_KINDS, surface_edits
from seqaudit.models.capabilities.sentences import SentenceClassifier

_ONLY_IF_NAMED = ("typos",)


def keeps_meaning(kind: str) -> bool:
    return kind == SYNONYMS or kind in SURFACE_KINDS


class Editor:
    """Attributes:
    kinds: Those of the lexicon and of `SURFACE_KINDS` that were asked for.
    """

    def __init__(
        self, lexicon: Lexicon, kinds: Sequence[str], model: SentenceClassifier | None = None
    ) -> None:
        lexical = dict.fromkeys(entry.relation for entry in lexicon.entries)
        known = [*lexical, *SURFACE_KINDS]
        if strange := [kind for kind in kinds if kind not in known]:
            raise InputError(f"--edits has no kind {listing(strange)}, only {listing(known, 30)}.")
        usual = [kind for kind in known if kind not in _ONLY_IF_NAMED]
        self.kinds = list(dict.fromkeys(kinds or (usual if lexicon.is_english else lexical)))
        self._substituter = Substituter(lexicon, self.kinds)
        self._model = model

    def substitutions(
        self, text: str, most: int, rng: np.random.Generator, as_claim: bool
    ) -> list[Edit]:
        """At most so many of each kind. As a claim, only those whose label a rule can give."""
        by_kind = defaultdict(list)
        may_contradict = not as_claim or is_plain_claim(text)
        for edit in self._substituter.edits(text):
            if (may_contradict or keeps_meaning(edit.kind)) and self._is_known(edit):
                by_kind[edit.kind].append(edit)
        return [own[at] for own in by_kind.values() for at in rng.permutation(len(own))[:most]]

    def paraphrases(self, text: str) -> list[Edit]:
        """Every edit that should keep the meaning."""
        edits = [edit for edit in self._substituter.edits(text) if keeps_meaning(edit.kind)]
        for kind in self.kinds:
            if kind in SURFACE_KINDS:
                edits += surface_edits(text, kind)
        return [edit for edit in edits if edit.kind == "typos" or self._is_known(edit)]

    def _is_known(self, edit: Edit) -> bool:
        """A word that the model was never taught would test its vocabulary, and nothing else."""
        return self._model is None or not self._model.unknown_in(edit.new)
