"""What a rule keeps of the model that it came from: its labels, and how it read a text."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Label


@dataclass(frozen=True)
class Reading:
    """The `reading` field of a rule's file. With the defaults, the rule speaks for itself.

    Attributes:
        labels: The model's, in its order. An acceptor's are False and True.
        class_names: Its name for each label, if it had names.
        is_turned: Whether its two outputs were in the reverse order of `labels`.
        case, accents, delete, split, tokenizer: As on a card. With no `split`, a text is split as
            the rule's alphabet suggests, and the other four do not apply.
        unknown: The symbol that is read in place of any that the rule lacks.
        hides_unknown: Whether that is a token such as `<unk>`, which nobody types.
        drops_unknown: Whether such symbols are left out instead. If neither, they are refused.
        admits_unknown: Whether the model read them in a way that the rule never met. A rule that
            adds up evidence then finds none in them, and an automaton still refuses them.
    """

    labels: tuple[Label, ...] | None = None
    class_names: tuple[str, ...] | None = None
    is_turned: bool = False
    case: Literal["keep", "lower", "upper"] = "keep"
    accents: Literal["keep", "strip"] = "keep"
    delete: str | None = None
    split: str | None = None
    tokenizer: str | None = None
    unknown: str | None = None
    hides_unknown: bool = False
    drops_unknown: bool = False
    admits_unknown: bool = False


def with_unknown_symbols(automaton: Automaton, reading: Reading, alphabet: Alphabet) -> Automaton:
    """It then reads those of `alphabet` that it lacks as its model did, if its model read them."""
    new = [symbol for symbol in alphabet.symbols if symbol not in automaton.alphabet.positions]
    if reading.unknown is not None:
        column = automaton.transitions[:, automaton.alphabet.positions[reading.unknown]]
    elif reading.drops_unknown:
        column = np.arange(automaton.size)
    else:
        return automaton
    return replace(
        automaton,
        alphabet=Alphabet((*automaton.alphabet.symbols, *new)),
        transitions=np.column_stack([automaton.transitions, *[column] * len(new)]),
    )
