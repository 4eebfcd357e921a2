"""A Hugging Face model's output at chosen positions, with its last layers run only there.

A hook cuts the hidden states down to those positions on their way through the model's own code, so
whatever it does to its logits (a cap, a scale, a bias) is still done.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from seqaudit.models.transformer.batching import Inputs


@dataclass(frozen=True)
class Outlet:
    """Attributes:
    module: Where positions stop mixing. With None, the output is computed everywhere.
    after: Whether the cut comes after that module, and not before it.
    """

    network: Any
    module: nn.Module | None = None
    after: bool = False

    def logits(self, inputs: Inputs, places: Tensor, most: int) -> Iterator[Tensor]:
        """The logits at `places`, counted through the whole batch, `most` of them at a time."""
        if self.module is None:
            logits = self.network(**inputs).logits.flatten(0, 1)
            yield from (logits[part] for part in places.split(most))
            return
        waiting: list[Tensor] = []

        def first(states: Tensor) -> Tensor:
            waiting.extend(states.flatten(0, 1)[places].split(most))
            return waiting.pop(0)[None]

        yield self._run(inputs, first)
        # Later parts ride on a pass over one token, so that no more logits are held at once.
        token = {"input_ids": inputs["input_ids"][:1, :1]}
        while waiting:
            yield self._run(token, lambda _: waiting.pop(0)[None])

    def _run(self, inputs: Inputs, change: Callable[[Tensor], Tensor]) -> Tensor:
        with self._changing(change):
            return self.network(**inputs).logits[0]

    @contextmanager
    def _changing(self, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
        assert self.module is not None
        if self.after:
            hook = self.module.register_forward_hook(lambda _, __, y: (change(y[0]), *y[1:]))
        else:
            hook = self.module.register_forward_pre_hook(lambda _, x: (change(x[0]), *x[1:]))
        with hook:
            yield


def narrowing_outlets(network: Any) -> Iterator[Outlet]:
    """Those that may work, the one that saves most first. The caller must try them."""
    layers = getattr(getattr(network.base_model, "encoder", None), "layer", None)
    if layers and isinstance(attention := getattr(layers[-1], "attention", None), nn.Module):
        yield Outlet(network, attention, after=True)
    if isinstance(output := network.get_output_embeddings(), nn.Module):
        yield Outlet(network, output)
