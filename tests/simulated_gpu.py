"""A stand-in for CUDA on any machine. It computes on the CPU, and enforces a device's rules.

It shows that tensors are where they should be, and says nothing of speed or of a card's rounding.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CUDA = torch.device("cuda", 99)  # not the number of a real card, whose tensors may be cached

_MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "pack_padded_sequence", "type_as"}
_MAY_MIX |= {"_pack_padded_sequence", "_pad_packed_sequence", "lstm", "gru", "rnn_tanh", "rnn_relu"}
_WAITS = {"cpu", "item", "tolist", "nonzero", "unique", "__bool__", "__float__", "__int__"}


def on_gpu(tensor):
    return tensor.__dict__.get("simulated", False)


def tensors_in(values):
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(value)
    return found


def fused_lstm(driven, prepared, memory):
    write, keep, candidate, show = (driven + prepared).chunk(4, 1)
    memory = keep.sigmoid() * memory + write.sigmoid() * candidate.tanh()
    return show.sigmoid() * memory.tanh(), memory, driven.clone()


def fused_gru(driven, prepared, old):
    (reset, keep, new), (old_reset, old_keep, old_new) = driven.chunk(3, 1), prepared.chunk(3, 1)
    candidate = (new + (reset + old_reset).sigmoid() * old_new).tanh()
    return candidate + (keep + old_keep).sigmoid() * (old - candidate), driven.clone()


_KERNELS = {"_thnn_fused_lstm_cell": fused_lstm, "_thnn_fused_gru_cell": fused_gru}


class SimulatedGpu(TorchFunctionMode):
    """Attributes:
    calls: How many operations ran on the device.
    waits: How many of them would have made the CPU wait for it.
    fused: How many were fused cells.
    refusals: How many results were larger than `most_floats`.
    """

    def __init__(self, most_floats=None):
        super().__init__()
        self.most_floats = most_floats
        self.calls = self.waits = self.fused = self.refusals = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords, name = dict(keywords or {}), function.__name__
        if name in ("__get__", "__set__"):
            return self._attribute(function, *arguments)
        if name == "_parse_to":
            return function(*arguments, **keywords)
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, *arguments, **keywords)
        tensors = tensors_in([*arguments, *keywords.values()])
        there = any(map(on_gpu, tensors))
        if there:
            self._check(name, tensors)
        if keywords.get("device") is not None:
            there = torch.device(keywords["device"]).type == "cuda"
            keywords["device"] = "cpu" if there else keywords["device"]
        if name in _KERNELS:
            assert there
            assert all(x.ndim == 2 and x.is_contiguous() for x in tensors)
            function, self.fused = _KERNELS[name], self.fused + 1
        result = function(*arguments, **keywords)
        if there:
            self._place(name, result, tensors)
        return result

    def _attribute(self, function, tensor, *value):
        name = function.__self__.__name__
        if on_gpu(tensor) and name in ("device", "is_cuda", "is_cpu"):
            return {"device": CUDA, "is_cuda": True, "is_cpu": False}[name]
        result = function(tensor, *value)
        if value and name == "data":
            tensor.simulated = on_gpu(value[0])
        elif on_gpu(tensor) and isinstance(result, Tensor):
            result.simulated = True
        return result

    def _moved(self, name, tensor, *arguments, copy=False, **keywords):
        device, dtype = torch.device(name if name != "to" else "cpu"), None
        if name == "to" and arguments and isinstance(arguments[0], Tensor):
            device, dtype = CUDA if on_gpu(arguments[0]) else device, arguments[0].dtype
        elif name == "to":
            device, dtype = torch._C._nn._parse_to(*arguments, **keywords)[:2]
        there = on_gpu(tensor) if device is None else device.type == "cuda"
        self.waits += on_gpu(tensor) and not there
        result = tensor.to(dtype or tensor.dtype, copy=copy or there != on_gpu(tensor))
        result.simulated = there
        return result

    def _check(self, name, tensors):
        self.calls, self.waits = self.calls + 1, self.waits + (name in _WAITS)
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a cuda tensor to numpy")
        if name in ("__getitem__", "__setitem__") and on_gpu(tensors[0]):
            tensors = [x for x in tensors if x.is_floating_point()]  # indices may lie on the CPU
        if name not in _MAY_MIX and any(x.ndim and not on_gpu(x) for x in tensors):
            raise RuntimeError(f"{name} got tensors on both the CPU and the device")

    def _place(self, name, result, inputs):
        for tensor in tensors_in([result]):
            if not any(tensor is given for given in inputs):
                tensor.simulated = True
                is_work = name in ("addmm", "linear", "matmul")
                if is_work and self.most_floats and tensor.numel() > self.most_floats:
                    self.refusals += 1
                    raise torch.OutOfMemoryError("simulated")
