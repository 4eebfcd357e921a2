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
from seqaudit.models.formats.contents import RunningProgram
from seqaudit.models.formats.tensors import Tensors, on_cpu

_OUTSIDE = (*FRAMING, "number_offset")


def stated_weights(program: RunningProgram, card: ModelCard) -> tuple[Tensors, ModelCard]:
    """Its weights, and the card with the conventions that the program states."""
    tensors, facts = program.weights()
    return on_cpu(tensors), card.completed("read", facts)


def match_note(program: RunningProgram, words: Words, known: KnownValues) -> str:
    return (
        f"The weights were checked against {program.name}, and match it within {known.exact:.1g} "
        f"on {len(words)} words."
    )


def imitating_card(
    card: ModelCard, readings_of: Callable[[ModelCard], Readings], words: Words, known: KnownValues
) -> ModelCard | None:
    """`words` are over the card's alphabet with the unknown token. None if nothing matches."""
    outer = card.conventions
    # What is done outside the program stays as it is. It may still add tokens of its own.
    held = {name: getattr(outer, name) for name in _OUTSIDE if getattr(outer, name)}
    searched = card.updated("given", held)
    readings = readings_of(searched)
    rows = as_rows(words, np.array(with_unknown(card).symbols.rows))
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
                return card.updated("verified", found)
    return None


def with_unknown(card: ModelCard) -> ModelCard:
    return replace(card, vocabulary=card.vocabulary.with_unknown())
