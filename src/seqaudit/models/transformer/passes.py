"""Forward passes of a Hugging Face language model, by the fastest way that it is seen to allow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Floats
from seqaudit.models.capabilities.scorer import WORD_START, Query
from seqaudit.models.compute.batches import full_precision, run_batches
from seqaudit.models.compute.kernels import fast_products
from seqaudit.models.transformer.batching import Inputs, are_close, grouping_of
from seqaudit.models.transformer.outlets import Outlet, narrowing_outlets
from seqaudit.models.transformer.packing import Row, batches_of, causal_rows, whole_rows

_TREE_NODES = 1024
_BATCH_TOKENS = {"cpu": 1024}
_GPU_BATCH_TOKENS = 8192
_LOGITS_AT_ONCE = 2**26
_WINDOWS = ("sliding_window", "window_size", "attention_chunk_size")


class Passes:
    """Each shortcut is tried on a few tokens, and kept if it gives what an ordinary pass gives.

    Attributes:
        looks_ahead: Whether an output was seen to depend on a later token.
        grouping: Which inputs can share a batch.
        tree_width: The most nodes of a prefix tree. 0 if the model cannot take one.
    """

    def __init__(self, network: Any, causal: bool, limit: int, sample: Sequence[int]) -> None:
        """`sample` is six ordinary tokens."""
        self._network, self._causal, self._device = network, causal, network.device
        self._products = fast_products(self._device)
        self.positions = 0
        a, b, c, d, e, f = sample
        texts = [(a, b, c, d, e), (a, b, f, e, c), (f, d, b), (c, a, e, f, d, b, a)]
        plain = [Row(list(ids[:limit]), list(range(len(ids[:limit])))) for ids in texts]
        self._outlet = Outlet(network)
        with torch.inference_mode(), full_precision():
            self._alone = [network(**self._inputs([row])).logits[0].float() for row in plain]
        self._width = self._alone[0].shape[1]
        self.looks_ahead = not are_close(self._alone[0][:2], self._alone[1][:2])

        def holds(batch: list[int], outlet: Outlet = self._outlet) -> bool:
            rows = [plain[at] for at in batch]
            width = max(len(row.tokens) for row in rows)
            places = [k * width + at for k, row in enumerate(rows) for at in row.depths]
            return self._agrees(outlet, rows, places, batch)

        self.grouping = grouping_of(network, holds)
        self._shares_batches = self.grouping in ("padded", "one length")
        pair = [0, 1] if self._shares_batches else [0]
        self._outlet = next((o for o in narrowing_outlets(network) if holds(pair, o)), self._outlet)
        self.tree_width = 0
        if causal and limit >= 8 and self.grouping == "padded":
            tree = Row([a, b, c, d, e, f, e, c], [0, 1, 2, 3, 4, 2, 3, 4])
            if self._agrees(self._outlet, [tree], [0, 1, 2, 3, 4, 0, 1, 5, 6, 7], [0, 1]):
                # A tree's mask overrides a local window, or is cut by it.
                config = network.config.get_text_config()
                windows = (getattr(config, name, None) for name in _WINDOWS)
                sizes = [size for size in windows if isinstance(size, int) and size > 0]
                self.tree_width = min(_TREE_NODES, limit, *sizes)

    @property
    def narrows(self) -> bool:
        return self._outlet.module is not None

    def read(self, queries: Sequence[Query], logits: bool, word_starts: Sequence[int]) -> Floats:
        rows = causal_rows(queries, self.tree_width) if self._causal else whole_rows(queries)
        tokens = _BATCH_TOKENS.get(self._device.type, _GPU_BATCH_TOKENS)
        tokens = tokens if self.narrows else min(tokens, _LOGITS_AT_ONCE // self._width)
        starts = torch.tensor(word_starts, dtype=torch.long, device=self._device)
        scores = np.empty(sum(len(query.reads) for query in queries), np.float32)
        # A masked model reads many copies of each text, so it gains nothing from padding.
        padding = 0.05 if self._causal and self.grouping == "padded" else 0
        batches = batches_of(rows, tokens if self._shares_batches else 0, padding)
        for batch, found in run_batches(batches, lambda rows: self._run(rows, logits, starts)):
            scores[[slot for row in batch for _, _, slot in row.reads]] = found
        return scores

    @torch.inference_mode()
    def _run(self, rows: list[Row], logits: bool, word_starts: Tensor) -> Floats:
        inputs = self._inputs(rows)
        width = inputs["input_ids"].shape[1]
        reads = [
            (k * width + at, token) for k, row in enumerate(rows) for at, token, _ in row.reads
        ]
        nodes, tokens = torch.tensor(reads, device=self._device).T
        places, owners = nodes.unique(return_inverse=True)
        most = max(1, _LOGITS_AT_ONCE // self._width)
        scores, done = torch.empty(len(reads), device=self._device), 0
        with self._products():
            for part in self._outlet.logits(inputs, places, most):
                own = (done <= owners) & (owners < done + len(part))
                scores[own] = _pick(
                    part.float(), owners[own] - done, tokens[own], logits, word_starts
                )
                done += len(part)
                del part  # before the next is made
        self.positions += inputs["input_ids"].numel()
        return scores.cpu().numpy()

    def _inputs(self, rows: Sequence[Row]) -> Inputs:
        width = max(len(row.tokens) for row in rows)

        def padded(lists: Sequence[list[int]], filler: int) -> Tensor:
            full = [own + [filler] * (width - len(own)) for own in lists]
            return torch.tensor(full, device=self._device)

        inputs: Inputs = {"input_ids": padded([row.tokens for row in rows], rows[0].tokens[0])}
        if not rows[0].branches:
            inputs["attention_mask"] = padded([[1] * len(row.tokens) for row in rows], 0)
        else:
            nodes, dtype = torch.arange(width, device=self._device), self._network.dtype
            ends = padded([row.ends() for row in rows], width)[:, None, None, :]
            hidden = (nodes[:, None] < nodes) | (nodes[:, None] >= ends)
            inputs["attention_mask"] = hidden.to(dtype) * torch.finfo(dtype).min
            inputs["position_ids"] = padded([row.depths for row in rows], 0)
        return inputs | {"use_cache": False} if self._causal else inputs

    @torch.inference_mode()
    @full_precision()
    def _agrees(
        self, outlet: Outlet, rows: Sequence[Row], places: list[int], texts: list[int]
    ) -> bool:
        """Whether the logits at these places are those of these trial texts, each alone."""
        chosen = torch.tensor(places, device=self._device)
        try:
            found = torch.cat(list(outlet.logits(self._inputs(rows), chosen, most=7)))
        except Exception:  # an architecture may refuse an input or a shape in any way
            return False
        return are_close(found.float(), torch.cat([self._alone[at] for at in texts]))


def _pick(logits: Tensor, rows: Tensor, tokens: Tensor, raw: bool, word_starts: Tensor) -> Tensor:
    """Overwrites `logits`, as a copy of them would be most of the memory used."""
    picked = logits[rows, tokens]
    if (any_word := tokens == WORD_START).any():
        parts = [logits[part][:, word_starts].logsumexp(1) for part in rows[any_word].split(64)]
        picked[any_word] = torch.cat(parts)
    if raw:
        return picked
    totals = []
    for part in logits.split(max(1, 2**18 // logits.shape[1])):  # each stays in the cache
        top = part.amax(1, keepdim=True)
        totals.append(part.sub_(top).exp_().sum(1).log_() + top[:, 0])
    return picked - torch.cat(totals)[rows]
