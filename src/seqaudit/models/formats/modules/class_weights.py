"""Putting a file's tensors into the user's module, or saying exactly why they do not fit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from seqaudit.core.errors import InputError, listing
from seqaudit.models.formats.tensors import Tensors, check_ignored, check_values, is_ignored

_WRAPPERS = ("module", "_orig_mod")  # what DataParallel and torch.compile add to a name
_LEARNED_BUFFERS = ("running_mean", "running_var", "weight_u", "weight_v")
_CHECK_ARGUMENTS = "Give --module the class and the arguments that the model was trained with."


class Loaded(NamedTuple):
    """Attributes:
    unfilled: The module's buffers that the file does not hold.
    halved: The dtype of each tensor that is stored in half precision.
    """

    ignored: Tensors
    unfilled: list[str]
    assumptions: list[str]
    halved: dict[str, torch.dtype]


def load_weights(
    module: nn.Module, tensors: Tensors, ignore: Sequence[str], name: str, source: str
) -> Loaded:
    """`name` is that of the module's class, and `source` that of the tensors' file."""
    own = {k: v for k, v in module.state_dict(keep_vars=True).items() if isinstance(v, Tensor)}
    check_ignored(tensors, ignore)
    ignored = {key: tensor for key, tensor in tensors.items() if is_ignored(key, ignore)}
    stored_as = stored_names(own, [key for key in tensors if key not in ignored])
    given = {key: tensors[stored] for key, stored in stored_as.items()}
    _check_fit(own, given, name, source)
    _share_tied(own, given, name, source)
    try:
        missing, unexpected = module.load_state_dict(given, strict=False)
    except Exception as error:  # the class may load in a way of its own
        reason = " ".join(str(error).split())
        raise InputError(f"{name} cannot load {source}: {reason:.300}") from error

    lacking = [key for key in missing if _is_learned(key, own.get(key))]
    spare = [stored_as.get(key, key) for key in unexpected]
    if lacking:
        instead = f", and has {listing(spare, 3)} instead" if spare else ""
        if hidden := stored_names(lacking, ignored).keys() & set(lacking):
            raise InputError(f"{name} needs {listing(sorted(hidden), 3)}. Take it out of --ignore.")
        raise InputError(
            f"{source} lacks {listing(lacking, 3)} of {name}{instead}. {_CHECK_ARGUMENTS}"
        )
    if spare:
        raise InputError(
            f"{name} has no place for {listing(spare, 3)} of {source}. Check the arguments in "
            "--module, or name tensors that play no part in --ignore."
        )
    assumptions = [f"The tensors {listing(ignore)} play no part."] if ignore else []
    if missing:
        assumptions.append(f"The file lacks {listing(missing, 3)}, which {name} makes itself.")
    halved = {k: v.dtype for k, v in given.items() if v.dtype in (torch.float16, torch.bfloat16)}
    if halved:
        assumptions.append("Weights that are stored in half precision are run in float32.")
    return Loaded(ignored, missing, assumptions, halved)


def _is_learned(key: str, tensor: Tensor | None) -> bool:
    return isinstance(tensor, nn.Parameter) or key.endswith(_LEARNED_BUFFERS)


def stored_names(own: Collection[str], stored: Collection[str]) -> dict[str, str]:
    """Each stored name, under the module's name for that tensor if it has one."""
    if set(own) <= set(stored):
        return {key: key for key in stored}
    ours, theirs = _without_wrappers(own), _without_wrappers(stored)
    # Either side may have been part of a larger module, such as one of Lightning's.
    votes = Counter((prefix, "") for prefix in _prefixes(theirs, ours))
    votes.update(("", prefix) for prefix in _prefixes(ours, theirs) if prefix)
    dropped, added = max(votes, key=votes.__getitem__, default=("", ""))
    names = {}
    for plain, key in theirs.items():
        renamed = added + plain.removeprefix(dropped)
        if plain.startswith(dropped) and renamed in ours:
            names[ours[renamed]] = key
        else:
            names[f"{key} (stored)" if key in own else key] = key
    return names


def _without_wrappers(keys: Collection[str]) -> dict[str, str]:
    plain = {".".join(x for x in key.split(".") if x not in _WRAPPERS): key for key in keys}
    return plain if len(plain) == len(keys) else {key: key for key in keys}


def _prefixes(longer: Collection[str], shorter: Collection[str]) -> list[str]:
    """What stands before a shorter name, once for each longer name that ends in one."""
    cuts = ((key, at) for key in longer for at in range(len(key)) if at == 0 or key[at - 1] == ".")
    return [key[:at] for key, at in cuts if key[at:] in shorter]


def _check_fit(own: Tensors, given: Tensors, name: str, source: str) -> None:
    shared = [key for key in own if key in given and not nn.parameter.is_lazy(own[key])]
    if wrong := [key for key in shared if own[key].shape != given[key].shape]:
        first, more = wrong[0], f" (and {len(wrong) - 1} more differ)" if len(wrong) > 1 else ""
        raise InputError(
            f"{first!r} has the shape {list(given[first].shape)} in {source}, but "
            f"{list(own[first].shape)} in {name}{more}. {_CHECK_ARGUMENTS}"
        )
    for key in shared:
        if _is_learned(key, own[key]) and own[key].is_floating_point() and own[key].numel():
            check_values(key, given[key])


def _share_tied(own: Tensors, given: dict[str, Tensor], name: str, source: str) -> None:
    """A tensor that has several names is often stored under only one."""
    groups = defaultdict(list)
    for key, tensor in own.items():
        groups[id(tensor)].append(key)
    for keys in groups.values():
        stored = [key for key in keys if key in given]
        if not all(torch.equal(given[stored[0]], given[key]) for key in stored[1:]):
            raise InputError(
                f"{name} ties {listing(stored)}, but they differ in {source}. {_CHECK_ARGUMENTS}"
            )
        if stored:
            given.update(dict.fromkeys(keys, given[stored[0]]))
