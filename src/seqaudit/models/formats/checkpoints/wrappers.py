"""From whatever a training script saved to its weights, and what it says about them."""

import glob
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.data.pickles import StandIn
from seqaudit.models.compute.arrays import Array, is_tensor, size_of
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ALWAYS_STATED
from seqaudit.models.formats.checkpoints import pickled_module
from seqaudit.models.formats.checkpoints.entries import Entry, chosen_entries, entries_in
from seqaudit.models.formats.checkpoints.pickled_module import Layers
from seqaudit.models.formats.checkpoints.tables import Table, tables_in
from seqaudit.models.formats.contents import StoredTensors
from seqaudit.models.formats.detection import MAX_CHECKPOINT_BYTES
from seqaudit.models.formats.modules.idle_tensors import averaged_copies, of_training
from seqaudit.models.formats.tensors import (
    Tensors,
    is_ignored,
    is_recurrent,
    possible_outputs,
    possible_rows,
)

_QUANTISED = re.compile(r"_packed_params|_all_weight_values")
_TAGGING_HEAD = re.compile(r"(.*\.)?\w*(2|to_?)tags?\.weight", re.I)

Found = tuple[StoredTensors, ModelCard]


def unwrap(content: object, card: ModelCard, source: object) -> Found:
    """The weights under their own keys, and the card with what was decided in finding them."""
    entries = dict(entries_in(content, source))
    chosen, conventions = chosen_entries(entries, card.conventions, source)
    card = replace(card, conventions=conventions)
    parts = {path if len(chosen) > 1 else "": entries[path] for path in chosen}
    layers: dict[str, StandIn] = {}
    for prefix, part in parts.items():
        layers |= pickled_module.layers_of(part.module, source, prefix) if part.module else {}

    stored = StoredTensors(_tensors(parts, conventions.ignore, source))
    stored, card = _without_idle(stored, card, layers)
    tables = list(tables_in({path: entry.inside for path, entry in entries.items()}))
    if not len(card.vocabulary):
        stored, card = _with_symbols(stored, card, tables)
    if card.task != "language-model":
        outputs = _of_outputs(_in_use(stored, card), tables)
        stored, card = _with_classes(stored, card, outputs)
        stored, card = _with_task(stored, card, outputs)
    return _with_layers(stored, card, layers) if layers else stored, card


def _in_use(stored: StoredTensors, card: ModelCard) -> Tensors:
    return {k: v for k, v in stored.tensors.items() if not is_ignored(k, card.conventions.ignore)}


def _tensors(parts: Mapping[str, Entry], ignore: Sequence[str], source: object) -> Tensors:
    tensors: dict[str, Array] = {}
    for prefix, part in parts.items():
        for key, value in part.state.items():
            if type(key) is not str:
                continue
            name = f"{prefix}.{key}".lstrip(".")
            is_odd = isinstance(value, StandIn) and "._rebuild_" in value.name
            if is_odd or _QUANTISED.search(key):
                if not is_ignored(name, ignore):
                    raise InputError(
                        f"{name!r} in {source} is quantised, sparse or without values. Save the "
                        "model with dense floating-point weights."
                    )
                tensors[name] = np.empty(0, np.float32)
            elif part.is_weight(value):
                tensors[name] = value
    # A small file can show the same values again and again.
    if sum(size_of(each) * each.itemsize for each in tensors.values()) > MAX_CHECKPOINT_BYTES:
        raise InputError(f"{source} unpacks to over the limit of {MAX_CHECKPOINT_BYTES >> 30} GB.")
    # Copied, so that the model stays the same if its file is rewritten or its module trains on.
    return {k: v.detach().clone() if is_tensor(v) else v.copy() for k, v in tensors.items()}


def _without_idle(stored: StoredTensors, card: ModelCard, layers: Layers) -> Found:
    conventions, tensors = card.conventions, _in_use(stored, card)
    idle, copies = of_training(tensors), []
    if conventions.module is None:  # the user's own class has a place for all that it saved
        copies = averaged_copies(tensors)
        owners = set(pickled_module.idle_layers(layers))
        idle += [name for name in tensors if name.rpartition(".")[0] in owners]
    patterns = [glob.escape(name) for name in idle if not name.startswith(tuple(copies))]
    patterns += [f"{glob.escape(prefix)}*" for prefix in copies]
    if patterns:
        ignore = [*conventions.ignore, *dict.fromkeys(patterns)]
        conventions = conventions.updated("assumed", {"ignore": ignore})
    if copies:
        stored = _doubting(
            stored,
            f"The averaged weights under {listing(copies)} are left out. To run them instead, "
            "name the others in --ignore.",
        )
    return stored, replace(card, conventions=conventions)


def _with_layers(stored: StoredTensors, card: ModelCard, layers: Layers) -> StoredTensors:
    ignored = stored.tensors.keys() - _in_use(stored, card).keys()
    owners = {name.rpartition(".")[0] for name in ignored}
    owners -= {name.rpartition(".")[0] for name in stored.tensors.keys() - ignored}
    whole = [pattern for pattern in card.conventions.ignore if pattern.endswith("*")]
    used = {k: v for k, v in layers.items() if k not in owners and not is_ignored(f"{k}.", whole)}
    stored = replace(stored, statement=partial(pickled_module.stated, used))
    note = (
        f"The file is a pickled {next(iter(layers.values())).name}. Its layers were read, but its "
        "code is not run, so how they are joined is not known from it."
    )
    # A classifier's guesses have a caveat of their own, which --logits can lift.
    is_unchecked = card.task in ("language-model", "tagger")
    return _doubting(stored, note) if is_unchecked else _assuming(stored, note)


def _with_symbols(stored: StoredTensors, card: ModelCard, tables: list[Table]) -> Found:
    rows = possible_rows(_in_use(stored, card))
    tables = [table for table in tables if table.kind.endswith("symbols")]
    exact = [table for table in tables if len(table.names) in rows]
    fitting = exact or [table for table in tables if any(map(table.names.fits, rows))]
    table = next(iter(fitting or [table for table in tables if table.kind == "symbols"]), None)
    if table is None:
        return stored, card
    note = f"The symbols are those of the checkpoint's entry {table.entry!r}"
    if rivals := [each.entry for each in fitting if each.names.tokens != table.names.tokens]:
        stored = _doubting(stored, f"{note}, though {rivals[0]!r} fits too (see --vocab).")
    else:
        stored = _assuming(stored, f"{note}.")
    return stored, replace(card, vocabulary=table.names)


def _of_outputs(tensors: Tensors, tables: list[Table]) -> Table | None:
    """The first table of classes or tags that has one for each output."""
    sizes = possible_outputs(tensors)
    for table in tables:
        is_whole = len(table.names) in sizes and None not in table.names.tokens[1:]
        if is_whole and table.kind in ("tags", "classes"):
            return table
    return None


def _with_classes(stored: StoredTensors, card: ModelCard, table: Table | None) -> Found:
    if table is None or card.classes is not None:
        return stored, card
    # Tags that are numbered from 1 leave output 0 for padding.
    names = tuple(token or "<pad>" for token in table.names.tokens)
    if names == tuple(map(str, range(len(names)))) or len(set(names)) < len(names):
        return stored, card
    note = f"The classes are those of the checkpoint's entry {table.entry!r} (see --classes)."
    return _assuming(stored, note), replace(card, classes=names)


def _with_task(stored: StoredTensors, card: ModelCard, table: Table | None) -> Found:
    tensors, tagger = _in_use(stored, card), replace(card, task="tagger")
    if not (is_recurrent(tensors) and _leaves_task_open(card)):
        return stored, card
    note = "The model is taken for a tagger, since {}. For one answer a word, give --readout last."
    if table is not None and table.kind == "tags":
        return _assuming(stored, note.format(f"it comes with the table {table.entry!r}")), tagger
    head = next(filter(_TAGGING_HEAD.fullmatch, tensors), None)
    if head is None or card.conventions.module is not None:
        return stored, card
    # Classifiers that began as a copy of the tagging tutorial have this name too.
    reason = f"its head is named {head.removesuffix('.weight')!r}"
    return _doubting(stored, note.format(reason)), tagger


def _leaves_task_open(card: ModelCard) -> bool:
    """A card that seqaudit wrote has every usual convention, and states its task too."""
    conventions = card.conventions
    is_complete = all(name in conventions.bases for name in ALWAYS_STATED)
    return card.task == "acceptor" and not is_complete and conventions.basis("readout") != "given"


def _assuming(stored: StoredTensors, note: str) -> StoredTensors:
    return replace(stored, assumptions=(*stored.assumptions, note))


def _doubting(stored: StoredTensors, note: str) -> StoredTensors:
    return replace(stored, caveats=(*stored.caveats, note))
