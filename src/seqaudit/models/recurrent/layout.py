"""Working out an architecture from the names and shapes in a state dict."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from seqaudit.core.errors import InputError, listing
from seqaudit.models.compute.cells import Cell
from seqaudit.models.compute.head import Readout
from seqaudit.models.conventions.conventions import Directions
from seqaudit.models.formats.tensors import (
    AS_PYTHON,
    NOT_A_HEAD,
    Tensors,
    bias_name,
    check_values,
    matrices,
    tensors_in_use,
)
from seqaudit.models.recurrent.layer_keys import (
    Stack,
    stacks,
    take_initial,
    take_recurrent_modules,
    undropped,
)
from seqaudit.models.recurrent.linear_cells import LinearKeys, linear_cells

_MAX_LAYOUTS = 24


@dataclass(frozen=True)
class Layout:
    """The part that each tensor plays.

    Attributes:
        embedding: None for one-hot input.
        layers: From the bottom; for each, its one or two directions.
        initial: The learned starting h and c, where there are any.
        head: The weight and the bias of each linear layer.
        readouts: What the head can be reading, going by its width.
    """

    embedding: str | None
    layers: Stack
    initial: tuple[str | None, ...]
    head: tuple[tuple[str, str | None], ...]
    readouts: tuple[tuple[Readout, Directions], ...]

    @property
    def order(self) -> tuple[str, ...]:
        """The names of the modules, in the order in which they run."""
        stack = dict.fromkeys(name for layer in self.layers for name in layer[0].names)
        head = [bias or weight for weight, bias in self.head]
        names = [*filter(None, [self.embedding]), *stack, *head]
        return tuple(re.sub(r"\.?(weight|bias)$|\.$", "", name) for name in names)

    def rows(self, tensors: Tensors) -> int:
        """How many tokens the network can read."""
        return len(tensors[self.embedding]) if self.embedding else self.layers[0][0].inputs

    @property
    def by_hand(self) -> LinearKeys | None:
        """Its cell, if that is made of Linear layers."""
        way = self.layers[0][0]
        return way if isinstance(way, LinearKeys) else None

    @property
    def has_unnamed_cell(self) -> bool:
        return self.by_hand is not None and not self.by_hand.is_named

    @property
    def is_doubtful(self) -> bool:
        """Whether a layer is named as if it had another job."""
        return self.has_unnamed_cell or any(NOT_A_HEAD.search(weight) for weight, _ in self.head)

    @property
    def is_joined(self) -> bool:
        return self.readouts[0][0] == "joined"

    def meaning_of(self, readout: Readout) -> Readout:
        """In one direction, the output at the last token is the only output there is."""
        if readout != "last-step" or len(self.layers[0]) == 2:
            return readout
        return "joined" if self.is_joined else "last"

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The forms that the shapes allow, for the first layer that has a choice."""
        forms = [way.cells for way, *_ in self.layers]
        return next((each for each in forms if len(each) > 1), forms[0])


def find_layouts(
    tensors: Tensors, ignore: Sequence[str] = (), trust_names: bool = True
) -> list[Layout]:
    """Every way in which all the tensors form a network, the likeliest first.

    A tensor left over is an error: it could be layer norm or attention.
    """
    used = tensors_in_use(tensors, ignore)
    unused = undropped(used)
    modules = take_recurrent_modules(unused)
    bodies = [(stack, dict(unused)) for stack in stacks(modules)]
    if not modules:
        bodies = [(((cell,),), rest) for cell, rest in linear_cells(unused)]
    layouts: list[Layout] = []
    leftovers: list[list[str]] = []
    for stack, rest in bodies:
        initial = take_initial(rest, stack)
        for embedding in _embeddings(rest, stack[0][0].inputs):
            for layout, left in _with_heads(rest, embedding, stack, initial, trust_names):
                if not left:
                    layouts.append(layout)
                elif not layout.has_unnamed_cell:
                    leftovers.append(left)
    if layouts and trust_names and layouts[0].has_unnamed_cell:
        raise no_recurrent_layer(used, layouts[0])
    if not layouts:
        if not modules and not leftovers:
            raise no_recurrent_layer(used)
        raise _no_layout(unused, min(leftovers, key=len, default=[]), modules)
    for name, tensor in used.items():
        check_values(name, tensor)
    return layouts[:_MAX_LAYOUTS]


def no_recurrent_layer(names: Iterable[str], by_shape: Layout | None = None) -> InputError:
    found = f"No LSTM, GRU or RNN layer was found among the tensors ({listing(names)})."
    if by_shape is None:
        return InputError(f"{found} {AS_PYTHON} For a Hugging Face model, give hf:FOLDER.")
    return InputError(
        f"{found} If they are a plain RNN made of Linear layers, let --logits find out how, or "
        f"say so as with --order {','.join(by_shape.order)}. If not: {AS_PYTHON}"
    )


def _embeddings(tensors: Tensors, width: int) -> list[str | None]:
    names = [
        name
        for name in matrices(tensors)
        if tensors[name].shape[1] == width and bias_name(name) not in tensors
    ]
    named = [name for name in names if "emb" in name.lower()]
    return [*named] or [*names, None]


def _readouts(stack: Stack, width: int) -> tuple[tuple[Readout, Directions], ...]:
    top, both_ways = stack[-1][0], len(stack[-1]) == 2
    widths: dict[Readout, int] = {"last": top.hidden, "mean": top.hidden, "max": top.hidden}
    if both_ways:
        widths["last-step"] = top.hidden
    if top.cell == "lstm":
        widths["cell"] = top.units
    if isinstance(top, LinearKeys) and top.joining:
        widths["joined"] = top.inputs + top.hidden
    merges: dict[Directions, int] = {"concat": len(stack[-1])}
    if both_ways:
        merges |= {"sum": 1, "mean": 1, "forward": 1, "backward": 1}
    fitting = [(r, d) for r in widths for d in merges if widths[r] * merges[d] == width]
    if len(stack) > 1 and width == sum(way.hidden for layer in stack for way in layer):
        fitting.append(("layers", "concat"))
    return tuple(fitting)


def _with_heads(
    tensors: Tensors,
    embedding: str | None,
    stack: Stack,
    initial: tuple[str | None, ...],
    trust_names: bool,
) -> Iterator[tuple[Layout, list[str]]]:
    """A layout for each chain of linear layers, with the tensors that it leaves unexplained."""
    linears: list[tuple[str, str | None]] = []
    shared = stack[0][0].prefix.rstrip(".").rpartition(".")[0]  # may be a name like "attn_model"
    for name in matrices(tensors):
        bias = bias_name(name) if bias_name(name) in tensors else None
        suspect = trust_names and NOT_A_HEAD.search(name.removeprefix(shared))
        fits = bias is None or tensors[bias].shape == tensors[name].shape[:1]
        if name != embedding and fits and not suspect:
            linears.append((name, bias))
    if embedding is not None and not linears:  # a head that is tied to the embedding, stored once
        biases = [name for name in tensors if name.endswith("bias")]
        linears = [
            (embedding, b) for b in biases if tensors[b].shape == tensors[embedding].shape[:1]
        ]

    def chains(chain: tuple[tuple[str, str | None], ...]) -> Iterator[Layout]:
        if chain:
            readouts = _readouts(stack, tensors[chain[0][0]].shape[1])
            yield Layout(embedding, stack, initial, chain, readouts)
        for linear in linears:
            width = tensors[linear[0]].shape[1]
            follows = width == len(tensors[chain[-1][0]]) if chain else _readouts(stack, width)
            if follows and linear not in chain:
                yield from chains((*chain, linear))

    for layout in islice(chains(()), 100 * _MAX_LAYOUTS):
        used = {embedding, *(name for linear in layout.head for name in linear)}
        yield layout, [name for name in tensors if name not in used]


def _no_layout(unused: Tensors, left: list[str], modules: list[Stack]) -> InputError:
    def shapes(names: Sequence[str]) -> str:
        return listing(f"{name} {list(unused[name].shape)}" for name in names)

    if left:
        return InputError(
            "These tensors have no place in an embedding, recurrent layers and a head of linear "
            f"layers: {shapes(left)}. Leaving them out would audit another model. {AS_PYTHON} If "
            "they play no part in the forward pass, name them in --ignore."
        )
    stack = next(stacks(modules), None)
    if stack is None:
        names = listing(module[0][0].prefix.rstrip(".") for module in modules)
        return InputError(f"The recurrent layers of {names} do not form one stack. {AS_PYTHON}")
    return InputError(
        f"No linear head that reads the top layer's {len(stack[-1]) * stack[-1][0].hidden} outputs "
        f"was found among the other tensors ({shapes(list(unused)) or 'there are none'}). "
        f"{AS_PYTHON}"
    )
