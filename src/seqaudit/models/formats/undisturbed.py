"""Running the user's torch code so that it leaves no trace on the process."""

import io
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np
import torch

_CUDNN_SETTINGS = ("enabled", "benchmark", "deterministic")


@contextmanager
def undisturbed(seed: int | None = None) -> Iterator[None]:
    """Nothing is printed, and the random streams and torch's settings are put back afterwards."""
    python_stream, numpy_stream = random.getstate(), np.random.get_state()
    dtype = torch.get_default_dtype()
    cudnn = {name: getattr(torch.backends.cudnn, name) for name in _CUDNN_SETTINGS}
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    try:
        with (
            torch.random.fork_rng(gpus),
            torch.inference_mode(False),
            torch.no_grad(),
            redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            if seed is not None:
                _seed(seed)
            yield
    finally:
        random.setstate(python_stream)
        np.random.set_state(numpy_stream)
        torch.set_default_dtype(dtype)
        for name, value in cudnn.items():
            if getattr(torch.backends.cudnn, name) != value:
                setattr(torch.backends.cudnn, name, value)


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    # `torch.manual_seed` would also seed a GPU that has not started, and that cannot be undone.
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)
