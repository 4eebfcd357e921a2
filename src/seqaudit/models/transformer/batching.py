"""Batches that give what their texts give alone. How to make them is found by trying."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.words import Ints
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute.batches import by_length, run_batches
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.formats.hub import quiet_transformers
from seqaudit.models.transformer.limits import text_config, token_count

Tokenized = Mapping[str, Sequence[Sequence[int]]]
"""What a tokenizer gives for several texts, with no padding."""
Inputs = dict[str, Any]
Run = Callable[[Inputs], Tensor]
Grouping = Literal["padded", "one length", "alone", "unsteady"]
"""Which texts can share a batch. An unsteady model does not even repeat its own outputs."""

_TOLERANCE = 2e-5  # of the largest output. Rounding stays under a tenth of this.
_TRIAL_TOKENS = 24
_TRIAL_VOCABULARY = 2000
_NOTES: dict[Grouping, str] = {
    "one length": "Padding changes this model's outputs, so a batch holds texts of one length.",
    "alone": "This model's outputs did not hold in a batch, so each text is run alone.",
}


@dataclass(frozen=True)
class Batching:
    """Padding goes on the right, whatever the tokenizer prefers, so that no position moves.

    Attributes:
        filler: The configuration's pad id, by which a classifier finds the end of a text.
        rows: How many tokens the network has, if that is known.
        names: The arguments that the network takes. None if it takes any.
    """

    source: str
    device: torch.device
    filler: int
    rows: int | None
    names: frozenset[str] | None
    grouping: Grouping = "padded"

    def batches(self, tokens: Tokenized, most: int, padding: float = math.inf) -> Iterator[Ints]:
        """As `by_length`, but for texts with no tokens, which are left out."""
        lengths = np.array([len(ids) for ids in tokens["input_ids"]], np.int64)
        filled = np.flatnonzero(lengths)
        most = most if self.grouping in ("padded", "one length") else 0
        for batch in by_length(lengths[filled], most, padding if self.grouping == "padded" else 0):
            yield filled[batch]

    def inputs(self, tokens: Tokenized, batch: Sequence[int] | Ints) -> Inputs:
        chosen = {name: [rows[at] for at in batch] for name, rows in tokens.items()}
        ids = chosen["input_ids"]
        if self.rows is not None and (highest := max(map(max, ids))) >= self.rows:
            raise InputError(
                f"The tokenizer of {self.source} gives the token {highest}, but the model has only "
                f"{self.rows:,}. Save the model with the tokenizer that it was trained with."
            )
        chosen["attention_mask"] = [[1] * len(row) for row in ids]
        width, inputs = max(map(len, ids)), {}
        for name, rows in chosen.items():
            if self.names is None or name in self.names:
                filler = self.filler if name == "input_ids" else 0
                padded = [[*row, *[filler] * (width - len(row))] for row in rows]
                inputs[name] = torch.tensor(padded, device=self.device)
        return inputs

    def run(self, run: Run, tokens: Tokenized, batch: Sequence[int] | Ints) -> Tensor:
        inputs = self.inputs(tokens, batch)
        try:
            with torch.inference_mode():
                return run(inputs).float().cpu()
        except (InputError, torch.OutOfMemoryError):
            raise
        except Exception as error:  # an architecture may refuse an input in any way
            raise InputError(
                f"{self.source} fails on a text of {inputs['input_ids'].shape[1]:,} tokens "
                f"({first_line(error)}). Give a function that runs it, as file.py:name."
            ) from error

    def outputs(
        self, run: Run, tokens: Tokenized, most: int, padding: float = math.inf
    ) -> Iterator[tuple[Ints, Tensor]]:
        """The indices of each batch, and what `run` gives for it."""

        def attempt(batch: Ints) -> list[tuple[Ints, Tensor]]:
            try:
                return [(batch, self.run(run, tokens, batch))]
            except InputError:
                if len(batch) == 1:
                    raise
            # BART, for one, refuses a batch whose texts differ in their number of end tokens.
            return [(one, self.run(run, tokens, one)) for one in batch[:, None]]

        for _, parts in run_batches(self.batches(tokens, most, padding), attempt):
            yield from parts


def find_batching(network: Any, run: Run, trial: Tokenized, source: str) -> Batching:
    """The fastest way that is seen to hold. `run` calls `network`; `trial` is `trial_texts`."""
    rows, filler = token_count(network), getattr(text_config(network.config), "pad_token_id", None)
    if not isinstance(filler, int) or not 0 <= filler < (rows or math.inf):
        filler = 0
    parameters = inspect.signature(network.forward).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    names = None if takes_any else frozenset(parameters)
    plain = Batching(source, next(network.parameters()).device, filler, rows, names, "alone")

    # A sure classifier's logits can hide a small leak, so the states under them are compared too.
    states: list[Tensor] = []

    def keep(_: object, __: object, output: Any) -> None:
        states[:] = [output[0].float().cpu()]

    def seen(batch: list[int]) -> list[Tensor]:
        return [plain.run(run, trial, batch), *states]

    def holds(batch: list[int]) -> bool:
        try:
            found = seen(batch)
        except InputError:  # such as a classifier that has no pad id, and so takes no batch
            return False
        return all(
            are_close(together[row, : own.shape[1]], own[0])
            for row, at in enumerate(batch)
            for together, own in zip(found, alone[at], strict=True)
        )

    body = getattr(network, "base_model", network)
    watching = nullcontext() if body is network else body.register_forward_hook(keep)
    with quiet_transformers(), full_precision(), watching:
        alone = [seen([at]) for at in range(len(trial["input_ids"]))]
        return replace(plain, grouping=grouping_of(network, holds))


def grouping_of(network: Any, holds: Callable[[list[int]], bool]) -> Grouping:
    """`holds` tries a batch of four texts' indices. The first two are of one length."""
    if is_coarse(network):  # its rounding would hide the effect of padding
        return "one length"
    if holds([0, 1, 2, 3]):
        return "padded"
    if holds([0, 1]):
        return "one length"
    return "alone" if holds([0]) else "unsteady"


def described(origin: Description, network: Any, grouping: Grouping) -> Description:
    """With the network's summary, and with what was found out about its batches."""
    summary = f"{type(network).__name__}, {network.num_parameters():,} weights"
    about = replace(origin, summary=summary)
    if getattr(network.config, "attention_type", None) == "block_sparse":
        about = about.doubting(
            "After one short text, transformers runs this model with full attention, so long "
            "texts may score otherwise under its sparse attention."
        )
    if is_coarse(network):
        return about.doubting(f"The model runs in {network.dtype}, so scores vary with the batch.")
    if grouping == "unsteady":
        return about.doubting("The model gives different outputs when it reads a text again.")
    return about.assuming(_NOTES[grouping]) if grouping in _NOTES else about


def trial_texts(network: Any, tokenizer: Any, limit: int, source: str) -> Tokenized:
    """Four texts of ordinary tokens inside the tokenizer's own special ones."""
    ordinary = ordinary_tokens(network, tokenizer)
    for token in ordinary:
        whole = dict(tokenizer(tokenizer.decode([token]), return_special_tokens_mask=True))
        if own := [at for at, mark in enumerate(whole.pop("special_tokens_mask")) if not mark]:
            break
    else:
        raise InputError(f"The tokenizer of {source} cannot read its own tokens. Save it again.")
    first, end = own[0], own[-1] + 1
    room = min(_TRIAL_TOKENS, limit - len(whole["input_ids"]) + len(own))
    if room < 1:
        raise InputError(f"{source} reads {limit} tokens at most, which leaves none for a text.")
    texts: dict[str, list[list[int]]] = {name: [] for name in whole}
    for number, length in enumerate(math.ceil(room / part) for part in (4, 4, 2, 1)):
        ids = [ordinary[(number + at) % len(ordinary)] for at in range(length)]
        for name, row in whole.items():
            middle = ids if name == "input_ids" else [row[first]] * length
            texts[name].append([*row[:first], *middle, *row[end:]])
    return texts


def ordinary_tokens(network: Any, tokenizer: Any) -> list[int]:
    """Not special, if it has such. The last come first, as spare rows are often the first."""
    # A network of the user's own may not say which of its tables holds the tokens.
    tables = [len(each.weight) for each in network.modules() if isinstance(each, nn.Embedding)]
    rows = token_count(network) or max(tables, default=_TRIAL_VOCABULARY)
    tokens = set(range(min(rows, len(tokenizer), _TRIAL_VOCABULARY)))
    return sorted(tokens - set(tokenizer.all_special_ids) or tokens, reverse=True)


def is_coarse(network: Any) -> bool:
    return network.dtype not in (torch.float32, torch.float64)


def are_close(found: Tensor, expected: Tensor) -> bool:
    if found.shape != expected.shape:
        return False
    scale = expected.nan_to_num(0, 0, 0).abs().max().item()
    return torch.allclose(found, expected, rtol=0, atol=_TOLERANCE * scale, equal_nan=True)
