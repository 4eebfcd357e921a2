"""The files that hold proofs.

Format 1 has one claim, about the model's own symbols as they come. Format 2 has all the others:
properties, padded or cut words, and regexes that speak of unknown symbols.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.formats.json_table import from_dict, to_dict, to_json
from seqaudit.core.errors import InputError
from seqaudit.core.files import existing_file, parse_json, read_text
from seqaudit.data.properties import MOST_PROPERTIES
from seqaudit.instruments.proof.certificate import Boxes, Proof
from seqaudit.instruments.proof.checker.bounds import Array, Box
from seqaudit.instruments.proof.outcome import ProofMethod

MAX_BOX_BYTES = 2**30

HEADER_FILE = "certificate.json"
BOXES_FILE = "boxes.safetensors"
SPEC_FILE = "spec.json"
WITHIN_FILE = "within.json"

_Length = Annotated[int, Field(ge=0, lt=2**62)] | None
_Threshold = Annotated[float, Field(gt=0, lt=1)]
# Only these two forms, so that a folder can name neither a file nor code.
_Language = Annotated[str, Field(pattern="^regex:")] | dict[str, Any]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _FirstHeader(_Strict):
    format: int
    method: ProofMethod
    max_length: _Length
    within: bool
    threshold: _Threshold


class _Property(_Strict):
    name: str
    label: str


class _Entry(_Strict):
    property: _Property | None
    spec: _Language
    within: _Language | None
    max_length: _Length
    threshold: _Threshold
    method: ProofMethod
    unknown_column: bool


class _SecondHeader(_Strict):
    format: Literal[2]
    claims: Annotated[list[_Entry], Field(min_length=1, max_length=MOST_PROPERTIES)]


@dataclass(frozen=True, eq=False)
class Certificate:
    """A proof as it was read, not yet believed.

    Attributes:
        spec, within: An automaton, or `regex:PATTERN`.
        name, label: Those of a property.
        unknown_column: Whether the boxes have a step for the unknown symbol. None in format 1,
            where the alphabet of `spec` shows it.
    """

    spec: Automaton | str
    within: Automaton | str | None
    max_length: int | None
    threshold: float
    boxes: Boxes | None
    name: str | None = None
    label: str | None = None
    unknown_column: bool | None = None


def certificate_files(proofs: Sequence[Proof]) -> dict[str, str | bytes]:
    """For one whole SPEC, or any properties. The header is last, so a folder with it is whole."""
    if not proofs:
        return {}
    statement = proofs[0].statement
    files: dict[str, str | bytes] = {}
    is_about_unknown = statement.wording.spec is not None and _has_unknown_column(proofs[0])
    if statement.is_direct and statement.wanted is None and not is_about_unknown:
        files[SPEC_FILE] = to_json(statement.spec)
        if statement.within is not None:
            files[WITHIN_FILE] = to_json(statement.within)
        arrays = _arrays(proofs[0], "")
        header = _FirstHeader(
            format=1,
            method=proofs[0].method,
            max_length=statement.max_length,
            within=statement.within is not None,
            threshold=statement.threshold,
        )
        text = json.dumps(header.model_dump(), indent=2)
    else:
        arrays = {}
        for number, proof in enumerate(proofs):
            arrays |= _arrays(proof, f"{number}.")
        claims = ",\n".join(f"  {json.dumps(_entry(proof).model_dump())}" for proof in proofs)
        text = f'{{"format": 2, "claims": [\n{claims}\n]}}'
    if arrays:
        files[BOXES_FILE] = save(arrays)
    return {**files, HEADER_FILE: text + "\n"}


def read_certificate(folder: Path) -> list[Certificate]:
    """One for a whole SPEC, or one for each property."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one that `prove` or `repair` wrote.")
    path = folder / HEADER_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} has no {HEADER_FILE}. `prove` and `repair` write one when they find a proof."
        )
    data = parse_json(read_text(path), path)
    version = data.get("format", 1) if isinstance(data, dict) else 1
    if version not in (1, 2):
        raise InputError(f"{path} has format {version!r:.20}. Upgrade seqaudit.")
    try:
        if version == 2:
            return _second_format(folder, _SecondHeader.model_validate(data).claims)
        header = _FirstHeader.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path}, at {place!r}: {problem['msg']}.") from None
    spec = read_automaton(folder / SPEC_FILE)
    within = read_automaton(folder / WITHIN_FILE) if header.within else None
    boxes = _boxes(folder, _read_arrays(folder), "") if header.method == "boxes" else None
    return [Certificate(spec, within, header.max_length, header.threshold, boxes)]


def _has_unknown_column(proof: Proof) -> bool:
    return proof.statement.feed is not None and proof.statement.feed.admits_unknown


def _entry(proof: Proof) -> _Entry:
    statement, wording = proof.statement, proof.statement.wording
    named = _Property(name=wording.name or "", label=wording.label or "")
    return _Entry(
        property=None if statement.wanted is None else named,
        spec=wording.spec or to_dict(statement.spec),
        within=wording.within or (to_dict(statement.within) if statement.within else None),
        max_length=statement.max_length,
        threshold=statement.threshold,
        method=proof.method,
        unknown_column=_has_unknown_column(proof),
    )


def _arrays(proof: Proof, prefix: str) -> dict[str, Array]:
    if proof.boxes is None:
        return {}
    arrays = {**vars(proof.boxes.bounds), "successors": proof.boxes.successors}
    return {prefix + name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _second_format(folder: Path, entries: Sequence[_Entry]) -> list[Certificate]:
    def language(written: str | dict[str, Any]) -> Automaton | str:
        try:
            return written if isinstance(written, str) else from_dict(written)
        except InputError as error:
            raise InputError(f"{folder / HEADER_FILE}: {error}") from None

    if len(entries) > 1 and not all(entry.property for entry in entries):
        raise InputError(f"{folder / HEADER_FILE} has several claims, so each must be a property.")
    arrays = _read_arrays(folder) if any(entry.method == "boxes" for entry in entries) else {}
    return [
        Certificate(
            spec=language(entry.spec),
            within=None if entry.within is None else language(entry.within),
            max_length=entry.max_length,
            threshold=entry.threshold,
            boxes=_boxes(folder, arrays, f"{number}.") if entry.method == "boxes" else None,
            name=entry.property.name if entry.property else None,
            label=entry.property.label if entry.property else None,
            unknown_column=entry.unknown_column,
        )
        for number, entry in enumerate(entries)
    ]


def _read_arrays(folder: Path) -> dict[str, Array]:
    path = existing_file(folder / BOXES_FILE)
    if path.stat().st_size > MAX_BOX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BOX_BYTES >> 30} GB.")
    try:
        return load_file(path)
    except (SafetensorError, TypeError) as error:  # the latter for a dtype that NumPy lacks
        raise InputError(f"{path} is a damaged safetensors file ({error}).") from error


def _boxes(folder: Path, arrays: Mapping[str, Array], prefix: str) -> Boxes:
    def matrix(name: str, kind: str) -> Array:
        array = arrays.get(prefix + name)
        if array is None or array.ndim != 2 or array.dtype.kind != kind:
            wanted = "floats" if kind == "f" else "integers"
            raise InputError(
                f"{folder / BOXES_FILE} needs a matrix of {wanted} named {prefix + name!r}."
            )
        return array.astype(np.float64 if kind == "f" else np.int64)

    return Boxes(Box(matrix("low", "f"), matrix("high", "f")), matrix("successors", "i"))
