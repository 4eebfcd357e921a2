"""A proof that the checker has accepted, and what a result says of it."""

from dataclasses import dataclass, replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.json_table import to_json
from seqaudit.automata.machine import VERDICTS
from seqaudit.automata.to_regex import short_regex
from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints
from seqaudit.instruments.proof.checker.bounds import Box
from seqaudit.instruments.proof.checker.induction import check_boxes, check_every_word
from seqaudit.instruments.proof.checker.network import Network
from seqaudit.instruments.proof.outcome import ProofFacts, ProofMethod, PropertyFacts
from seqaudit.instruments.proof.statement import Statement, accepting_states


@dataclass(frozen=True, eq=False)
class Boxes:
    """`successors[box, symbol]` names the box that holds the image, or is -1 if none need."""

    bounds: Box
    successors: Ints


@dataclass(frozen=True, eq=False)
class Proof:
    """Only `checked` makes one. Without boxes, the argument is that every word was run."""

    statement: Statement
    boxes: Boxes | None
    margin: float

    @classmethod
    def checked(
        cls, network: Network, statement: Statement, boxes: Boxes | None, budget: Budget
    ) -> "Proof":
        """Raises `Invalid` unless the checker accepts."""
        claim = statement.claim
        with np.errstate(invalid="ignore", over="ignore"):
            if boxes is None:
                margin = check_every_word(network, claim, budget.check)
            else:
                margin = check_boxes(network, claim, boxes.bounds, boxes.successors, budget.check)
        return cls(statement, boxes, margin)

    @property
    def method(self) -> ProofMethod:
        return "every-word" if self.boxes is None else "boxes"

    def described(self) -> ProofFacts:
        boxes, statement, wording = self.boxes, self.statement, self.statement.wording
        named = None
        if statement.wanted is not None:
            words = wording.spec or in_full(statement.spec)
            named = PropertyFacts(name=wording.name or "", words=words, label=wording.label or "")
        domain = None
        if statement.within is not None:
            # Format 1 keeps no pattern, and `verify` should show what `prove` did.
            pattern = None if statement.is_direct else wording.within
            domain = pattern or in_full(statement.within)
        return ProofFacts(
            method=self.method,
            covers_rounding=boxes is not None,
            margin=self.margin if np.isfinite(self.margin) else None,
            states=statement.fed.size,
            boxes=0 if boxes is None else len(boxes.successors),
            steps=0 if boxes is None else int((boxes.successors >= 0).sum()),
            max_length=statement.max_length,
            within=statement.within is not None,
            threshold=statement.threshold,
            domain=domain,
            left_out=wording.left_out,
            framing=statement.feed.description() if statement.feed else None,
            property=named,
        )


def in_full(language: Automaton) -> str:
    """The words that it accepts, as a SPEC: a regex if a short one is found, or else its table."""
    outputs = accepting_states(language).astype(np.int64)
    acceptor = replace(language, outputs=outputs, labels=VERDICTS).minimized()
    pattern = short_regex(acceptor)
    return to_json(acceptor).strip() if pattern is None else f"regex:{pattern}"
