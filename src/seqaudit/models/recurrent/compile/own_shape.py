"""An automaton compiled into the keys and shapes of a given network, in place of its weights."""

from dataclasses import replace

from torch import Tensor
from torch.nn.functional import pad

from seqaudit.core.words import Ints
from seqaudit.models.compute.head import Dense
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.heads import stored_layers, voting_layers
from seqaudit.models.recurrent.compile.stack import DoesNotFit, Patterns, StackPlan


def compiled_into(
    model: RecurrentClassifier, transitions: Ints, answers: Ints, logit: float
) -> tuple[RecurrentClassifier, Patterns]:
    """`transitions` are by state and row of the embedding. Raises `DoesNotFit`."""
    old, stored = model.weights, stored_layers(model)
    plan = StackPlan(model, transitions, answers, old.embedding.shape[1])
    for number, layer in enumerate(old.layers):
        name = f"layer {number + 1}" if len(old.layers) > 1 else "the layer"
        _require(plan.units[number], layer.units, name)
        if layer.projection is not None:
            _require(plan.states[number], layer.hidden, f"the projection of {name}")
    stack = plan.built([each.units for each in old.layers], [each.hidden for each in old.layers])

    head = list(old.head)
    for at, new in zip(stored, voting_layers(head, stored, stack, logit), strict=True):
        _require(len(new.bias), len(head[at].bias), "a layer of the head")
        weight, bias = _filled(new.weight, head[at].weight), _filled(new.bias, head[at].bias)
        head[at] = Dense(weight, bias, new.activation)
    bottom, *others = stack.layers
    bottom = replace(bottom, input_weight=_filled(bottom.input_weight, old.layers[0].input_weight))
    embedding = old.embedding if stack.columns is None else _filled(stack.columns, old.embedding)
    weights = replace(old, embedding=embedding, layers=(bottom, *others), head=tuple(head))
    compiled = model.with_weights(weights)
    if compiled.tensors.keys() != model.tensors.keys():
        raise DoesNotFit("some of its layers have no biases")
    return compiled, stack.patterns


def _require(needed: int, present: int, name: str) -> None:
    if needed > present:
        raise DoesNotFit(f"{name} has {present:,} units, and would need {needed:,}")


def _filled(tensor: Tensor, like: Tensor) -> Tensor:
    """With zeros, up to the other's shape."""
    lacking = [whole - part for whole, part in zip(like.shape, tensor.shape, strict=True)]
    return pad(tensor, [side for count in reversed(lacking) for side in (0, count)])
