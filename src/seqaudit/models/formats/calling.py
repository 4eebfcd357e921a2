"""Finding out by trial how a module or a graph wants to be called."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.models.capabilities.classifier import log_probabilities
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.head import two_or_more, with_complement
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.tensors import Tensors

if TYPE_CHECKING:
    from seqaudit.models.formats.adjustable import Adjustable

Axes = Literal["batch-first", "time-first", "unbatched"]
StepAxes = Literal["as-input", "swapped", "classes-first"]
"""Of an output for every token. The last is [batch, classes, length], as a convolution gives."""

AXES: tuple[Axes, ...] = ("batch-first", "time-first", "unbatched")
_OUTPUT_FORMS: tuple[tuple[bool, StepAxes], ...] = (
    (False, "as-input"),
    (True, "as-input"),
    (True, "swapped"),
    (True, "classes-first"),
)
_TRIAL_WORDS = 5
_SAME = 2e-3  # a batch and a single word may take different kernels


@dataclass(frozen=True)
class Runner:
    """Turns sequences of embedding rows, all of one length, into a model's raw outputs.

    Attributes:
        call: Takes the input in the form that the next two fields describe, and the same as ids
            of [batch, length].
        one_hot: The width of one-hot input, or None for ids.
        batch: The only batch size that the model takes, if there is one.
        length: The only length that the model takes, if there is one.
        numbers: Each token's value, for a model whose input is one number a step.
        per_step: Whether there is an output for every token, of which the last counts.
        step_axes: How that output is laid out.
        ends_linear: Whether the last operation is known to be a linear layer's.
        safe_length: One that it surely takes. A convolution may fail on less than its width.
        make_stepper: For a model that does one step at a time. It gives None for a card under
            which a word's state does not follow from its prefix's.
        weights: For a model that can be run under other weights.
        values: Those other weights, if it is not to use its own.
    """

    call: Callable[[Any, Ints], Floats]
    axes: Axes
    one_hot: int | None = None
    batch: int | None = None
    length: int | None = None
    numbers: tuple[float, ...] | None = None
    per_step: bool = False
    step_axes: StepAxes = "as-input"
    ends_linear: bool = False
    safe_length: int = 2
    make_stepper: Callable[[ModelCard], Stepper | None] | None = None
    make_gradients: Callable[["Runner", ModelCard], Gradients | None] | None = None
    weights: "Adjustable | None" = None
    values: Tensors | None = None

    def __call__(self, ids: Ints) -> Floats:
        return self.at_each_step(ids)[:, -1]

    def at_each_step(self, ids: Ints) -> Floats:
        """[batch, length, outputs], with a length of 1 unless the model answers `per_step`."""
        size = self.batch or len(ids)
        filled = np.resize(ids, (-(-len(ids) // size) * size, ids.shape[1]))
        with self.scope():
            parts = [self._run(part) for part in np.split(filled, len(filled) // size)]
        return np.concatenate(parts)[: len(ids)]

    def scope(self) -> AbstractContextManager[object]:
        """In which the model has `values` for its weights."""
        return self.weights.using(self.values) if self.weights and self.values else nullcontext()

    def under(self, card: ModelCard) -> "Runner":
        """One that is fed numbers takes the card's, and then a zero for a vector of zeros."""
        if self.numbers is None or card.numbers is None:
            return self
        return replace(self, numbers=(*card.numbers, 0.0))

    def arrange(self, ids: Ints) -> Any:
        x: Any = ids
        if self.numbers is not None:
            x = np.array(self.numbers, np.float32)[ids[..., None]]
        elif self.one_hot is not None:
            x = (ids[..., None] == np.arange(self.one_hot)).astype(np.float32)
        if self.axes == "time-first":
            return np.ascontiguousarray(x.swapaxes(0, 1))
        return x[0] if self.axes == "unbatched" else x

    def _run(self, ids: Ints) -> Floats:
        count, length = ids.shape
        outputs = np.asarray(self.call(self.arrange(ids), ids), np.float32)
        if not self.per_step:
            if count > 1 and count not in outputs.shape[:2]:
                raise ValueError(f"{count} words gave an output of shape {list(outputs.shape)}")
            if sum(size > 1 for size in outputs.shape) > (2 if count > 1 else 1):
                raise ValueError(f"the output has the shape {list(outputs.shape)}")
            return outputs.reshape(count, 1, -1)
        if self.step_axes == "classes-first":
            return _shaped(outputs.swapaxes(-1, -2), count, length)
        if (self.axes == "time-first") == (self.step_axes == "as-input"):
            return _shaped(outputs, length, count).swapaxes(0, 1)
        return _shaped(outputs, count, length)


def _shaped(outputs: Floats, first: int, second: int) -> Floats:
    """As [first, second, rest]. Axes of size 1 may be missing, and the first two may be one."""
    sizes = [size for size in outputs.shape if size > 1]
    wanted = [size for size in (first, second) if size > 1]
    is_joined = outputs.ndim <= 2 and sizes[:1] == [first * second]
    if not is_joined and not (sizes[: len(wanted)] == wanted and len(sizes) <= len(wanted) + 1):
        raise ValueError(f"the output has the shape {list(outputs.shape)}")
    return outputs.reshape(first, second, -1)


def first_that_works(runners: Iterable[Runner], rows: list[int], source: str) -> Runner:
    """Plain readings of the output come first, since a wrong axis can pass for one per step."""
    forms, complaints = list(runners), []
    for per_step, step_axes in _OUTPUT_FORMS:
        for singly in (False, True):
            for form in forms:
                if singly and form.batch:
                    continue
                batch = 1 if singly else form.batch
                runner = replace(form, per_step=per_step, step_axes=step_axes, batch=batch)
                try:
                    _try(runner, rows)
                except (Exception, SystemExit) as error:  # the call may be of the wrong form
                    complaints.append(f"{type(error).__name__}: {error}".strip().split("\n")[0])
                else:
                    return runner
    raise InputError(
        f"{source} does not give class scores for token ids or one-hot vectors in any usual layout "
        f"(the first try ended with {(complaints or ['no input fits'])[0]:.200}). Check the "
        "vocabulary, and set --pad-to if it needs a fixed length. Or give a function that takes a "
        "word and calls the model, as file.py:name."
    )


def _try(runner: Runner, rows: list[int]) -> None:
    short = runner.safe_length
    ids = np.random.default_rng(0).choice(rows, (_TRIAL_WORDS, runner.length or short + 5))
    ids[:, -1] = rows[-1]
    together = runner(ids)
    if runner.length is None and runner(ids[:3, -short:]).shape != (3, together.shape[1]):
        raise ValueError("the number of outputs changes with the length")
    # Words of a batch must not affect each other, as they do when the axes are swapped.
    apart = np.concatenate([runner(ids[[first, -1]])[:1] for first in range(len(ids))])
    if not np.allclose(together, apart, _SAME, _SAME * np.ptp(together, axis=0).max() + 1e-5):
        raise ValueError("the same word got different outputs")
    if runner.per_step and len(rows) > 1 and np.ptp(together, axis=0).max() < 1e-6:
        raise ValueError("only the last token matters")


def as_logits(outputs: Floats, card: ModelCard, source: str) -> Floats:
    """In the model's own order of classes, from raw outputs of the kind that the card states."""
    if np.isnan(outputs).any():
        raise InputError(f"{source} gave NaN for a word. If it was a long one, set --max-length.")
    if card.conventions.outputs == "logits":
        return two_or_more(outputs)
    if outputs.min() < 0 or outputs.max() > 1:
        raise InputError(f"{source} gave a probability outside 0 to 1. Set --outputs logits.")
    return log_probabilities(with_complement(outputs))
