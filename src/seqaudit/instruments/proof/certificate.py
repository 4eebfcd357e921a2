"""A proof, and the files that hold it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.formats.json_table import to_json
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import existing_file, parse_json, read_text
from seqaudit.core.words import Ints
from seqaudit.instruments.proof.checker.bounds import Box
from seqaudit.instruments.proof.checker.induction import check_boxes, check_every_word
from seqaudit.instruments.proof.checker.network import Network
from seqaudit.instruments.proof.outcome import ProofFacts, ProofMethod
from seqaudit.instruments.proof.statement import Statement

FORMAT = 1
MAX_BOX_BYTES = 2**30

HEADER_FILE = "certificate.json"
BOXES_FILE = "boxes.safetensors"
SPEC_FILE = "spec.json"
WITHIN_FILE = "within.json"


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
        boxes = self.boxes
        return ProofFacts(
            method=self.method,
            covers_rounding=boxes is not None,
            margin=self.margin if np.isfinite(self.margin) else None,
            states=self.statement.product.size,
            boxes=0 if boxes is None else len(boxes.successors),
            steps=0 if boxes is None else int((boxes.successors >= 0).sum()),
            max_length=self.statement.max_length,
            within=self.statement.within is not None,
            threshold=self.statement.threshold,
        )

    def files(self) -> dict[str, str | bytes]:
        """The header comes last, so a folder that has it is complete."""
        statement = self.statement
        files: dict[str, str | bytes] = {SPEC_FILE: to_json(statement.spec)}
        if statement.within is not None:
            files[WITHIN_FILE] = to_json(statement.within)
        if (boxes := self.boxes) is not None:
            arrays = {**vars(boxes.bounds), "successors": boxes.successors}
            files[BOXES_FILE] = save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
        header = Header(
            format=FORMAT,
            method=self.method,
            max_length=statement.max_length,
            within=statement.within is not None,
            threshold=statement.threshold,
        )
        return {**files, HEADER_FILE: json.dumps(header.model_dump(), indent=2) + "\n"}


class Header(BaseModel):
    """How the proof argues, and the limits of its claim."""

    model_config = ConfigDict(extra="forbid", strict=True)

    format: int
    method: ProofMethod
    max_length: Annotated[int, Field(ge=0, lt=2**62)] | None
    within: bool
    threshold: Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True, eq=False)
class Certificate:
    """A proof as it was read, not yet believed."""

    header: Header
    spec: Automaton
    within: Automaton | None
    boxes: Boxes | None


def read_certificate(folder: Path) -> Certificate:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one that `prove` or `repair` wrote.")
    path = folder / HEADER_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} has no {HEADER_FILE}. `prove` and `repair` write one when they find a proof."
        )
    data = parse_json(read_text(path), path)
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        raise InputError(f"{path} has format {data['format']!r:.20}. Upgrade seqaudit.")
    try:
        header = Header.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path}, at {place!r}: {problem['msg']}.") from None
    return Certificate(
        header,
        read_automaton(folder / SPEC_FILE),
        read_automaton(folder / WITHIN_FILE) if header.within else None,
        _read_boxes(existing_file(folder / BOXES_FILE)) if header.method == "boxes" else None,
    )


def _read_boxes(path: Path) -> Boxes:
    if path.stat().st_size > MAX_BOX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BOX_BYTES >> 30} GB.")
    try:
        arrays = load_file(path)
    except (SafetensorError, TypeError) as error:  # the latter for a dtype that NumPy lacks
        raise InputError(f"{path} is a damaged safetensors file ({error}).") from error
    for name, kind in (("low", "f"), ("high", "f"), ("successors", "i")):
        if name not in arrays or arrays[name].ndim != 2 or arrays[name].dtype.kind != kind:
            wanted = "floats" if kind == "f" else "integers"
            raise InputError(f"{path} needs a matrix of {wanted} named {name!r}.")
    bounds = Box(arrays["low"].astype(np.float64), arrays["high"].astype(np.float64))
    return Boxes(bounds, arrays["successors"].astype(np.int64))
