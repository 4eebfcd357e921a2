"""From the units that carry counts to directions, one for each count."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.counting.carriers import carrying_units, lone_carriers
from seqaudit.instruments.counting.motion import Moves
from seqaudit.instruments.counting.trials import Trials

_PARALLEL = 0.97
_OFTEN = 0.15
_CANCELLED = 0.8
_RATES = np.outer([1, 2, 1 / 2, 3, 1 / 3, 3 / 2, 2 / 3], [1, -1]).ravel()
_MOST_PARTNERS = 64
_FIRST_LOOK = 2  # trials


@dataclass(frozen=True, eq=False)
class Direction:
    """Attributes:
    weights: Of each unit's memory in the count. The largest is 1.
    rows: The trials that an edit of these units alone brings out as predicted.
    is_exact: Whether in some of them the logits too are as predicted.
    """

    weights: Floats
    rows: Ints
    is_exact: bool

    @property
    def units(self) -> Bools:
        return self.weights != 0


def directions(trials: Trials) -> list[Direction]:
    """A lone carrier is a direction. Of other units, those that move together form one."""
    lone = lone_carriers(trials)
    chosen = carrying_units(trials, lone)
    if not chosen.any():
        return []
    change = Moves.of(trials).change
    bound = np.quantile(np.abs(change), 0.98, axis=0)  # so that resets do not outweigh all else
    change = change.clip(-bound, bound)
    weights = [_principal(change, group) for group in _groups(trials, chosen, lone, change)]
    found = [_direction(trials, own) for own in weights]
    return _with_tallies_joined(trials, [own for own in found if len(own.rows)], change)


def _groups(trials: Trials, chosen: Bools, lone: Bools, change: Floats) -> list[Bools]:
    """A group that cannot move verdicts alone joins the one that moves most like it."""
    paths = change / (np.linalg.norm(change, axis=0) + 1e-12)
    likeness = np.abs(paths.T @ paths)
    np.fill_diagonal(likeness, 1)
    groups, left = list(np.eye(len(lone), dtype=bool)[lone & chosen]), chosen & ~lone
    while left.any():
        group = left & (likeness[left.argmax()] >= _PARALLEL)
        outcome, left = trials.edit(group), left & ~group
        if outcome.exact.any() or outcome.good.mean() > _OFTEN:
            groups.append(group)
    groups = groups or [chosen]
    for unit in np.flatnonzero(chosen & ~np.any(groups, 0)):
        max(groups, key=lambda group: likeness[unit, group].max())[unit] = True
    return groups


def _principal(change: Floats, group: Bools) -> Floats:
    weights = np.zeros(len(group))
    weights[group] = np.linalg.svd(change[:, group], full_matrices=False)[2][0]
    return weights


def _direction(trials: Trials, weights: Floats) -> Direction:
    outcome, largest = trials.edit(weights != 0), weights[np.abs(weights).round(4).argmax()]
    return Direction(weights / largest, np.flatnonzero(outcome.good), bool(outcome.exact.any()))


def _with_tallies_joined(trials: Trials, found: list[Direction], change: Floats) -> list[Direction]:
    """A ReLU cannot go below zero, so one count may be the difference of two that only rise."""
    is_relu = np.array([unit.cell == "relu" for unit in trials.network.units])
    rising = trials.steady_units.any(0) | (change.min(0) >= 0) & (change.max(0) > 0)
    joined: list[Direction] = []
    while found:
        one = found.pop(0)
        taken = np.any([own.units for own in (one, *joined)], 0)
        spare = np.eye(len(is_relu))[is_relu & rising & ~taken][:_MOST_PARTNERS]
        partners = [*spare, *(own.weights for own in found if is_relu[own.units].all())]
        if partners and len(one.rows) and is_relu[one.units].all():
            partner = _cancelling(trials[one.rows], one.weights, np.array(partners), change)
            if partner is not None:
                rests = (np.where(partner == 0, own.weights, 0) for own in found)
                found = [_direction(trials, rest) for rest in rests if rest.any()]
                one = _direction(trials, one.weights - partner)
        joined.append(one)
    return [own for own in joined if len(own.rows)]


def _cancelling(trials: Trials, weights: Floats, partners: Floats, change: Floats) -> Floats | None:
    """One of the partners, scaled so that adding 1 to it undoes adding 1 along `weights`."""
    scales = np.abs(change @ weights).max() / (np.abs(change @ partners.T).max(0) + 1e-9)
    options = ((partners * scales[:, None])[None] * _RATES[:, None, None]).reshape(-1, len(weights))
    for own in (trials[np.arange(len(trials))[:_FIRST_LOOK]], trials):
        network, each = trials.network, own.tiled(len(options))
        edited = network.edited(each.states, each.further, weights != 0)
        gains = (network.memory(edited) - network.memory(each.states)) @ weights
        pushes = (options / (options**2).sum(1, keepdims=True)).repeat(len(own), 0)
        logits = each.read_on(network.shifted(edited, gains[:, None] * pushes))
        undone = each.compare(logits, each.plain).good.reshape(len(options), -1).mean(1)
        if not len(options := options[undone >= _CANCELLED]):
            return None
    return options[0]
