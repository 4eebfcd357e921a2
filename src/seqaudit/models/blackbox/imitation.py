"""Finding conventions under which a program's weights, run by seqaudit, give its own outputs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seqaudit.core.words import Words
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import FRAMING
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.settling.choices import Readings
from seqaudit.models.conventions.settling.evidence import KnownValues
from seqaudit.models.conventions.settling.frames import usual_frames

_OUTSIDE = (*FRAMING, "number_offset")


def imitating_card(
    card: ModelCard, readings_of: Callable[[ModelCard], Readings], words: Words, known: KnownValues
) -> ModelCard | None:
    """`words` are over the card's alphabet with the unknown token. None if nothing matches."""
    outer = card.conventions
    # What is done outside the program stays as it is. It may still add tokens of its own.
    held = {name: getattr(outer, name) for name in _OUTSIDE if getattr(outer, name)}
    searched = replace(card, conventions=outer.updated("given", held))
    readings, rows = (
        readings_of(searched),
        as_rows(words, np.array(with_unknown(card).symbols.rows)),
    )
    for frame in usual_frames(searched, words.longest):
        tokens = replace(outer, **frame).framing(card.vocabulary).apply(rows)
        for choice, logits in readings(tokens):
            misfit = known.misfit(logits)
            if misfit.error <= known.exact:
                found = {
                    name: value
                    for name, value in (frame | choice).items()
                    if outer.is_open(name)
                    and (name not in _OUTSIDE or value != getattr(outer, name))
                }
                found["outputs"] = misfit.outputs
                return replace(card, conventions=outer.updated("verified", found))
    return None


def with_unknown(card: ModelCard) -> ModelCard:
    return replace(card, vocabulary=card.vocabulary.with_unknown())
