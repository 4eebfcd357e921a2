import pytest
import torch

from seqaudit import InputError
from seqaudit.models.compute.batches import run_batches
from seqaudit.models.compute.torch_modes import full_precision


def with_room_for(most, tried):
    def run(batch):
        tried.append(len(batch))
        if len(batch) > most:
            raise torch.OutOfMemoryError
        return [2 * x for x in batch]

    return run


def test_batches_shrink_until_they_fit_and_keep_their_order():
    tried = []
    done = list(run_batches([list(range(20)), list(range(20, 40))], with_room_for(6, tried)))
    assert [x for batch, _ in done for x in batch] == list(range(40))
    assert [x for _, answer in done for x in answer] == list(range(0, 80, 2))
    assert [size for size in tried if size > 6] == [20, 10]


def test_no_room_for_one_input_is_explained():
    with pytest.raises(InputError, match="even one input"):
        list(run_batches([[1, 2]], with_room_for(0, [])))


def test_products_are_exact_inside_and_the_callers_setting_comes_back():
    x = torch.randn(256, 256, generator=torch.Generator().manual_seed(0))
    exact = x @ x
    torch.set_float32_matmul_precision("medium")
    try:
        with full_precision():
            assert torch.backends.cuda.matmul.fp32_precision == "ieee"
            assert torch.backends.cudnn.rnn.fp32_precision == "ieee"
            assert torch.equal(x @ x, exact)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize("overall", ["none", "tf32"])
def test_cudnn_flags_can_be_used_inside(overall):
    backends = torch.backends

    def settings():
        kernels = (backends, backends.cudnn, backends.cudnn.rnn, backends.cuda.matmul)
        return backends.cudnn.allow_tf32, [kernel.fp32_precision for kernel in kernels]

    with backends.flags(fp32_precision=overall):
        before = settings()
        with full_precision(), full_precision():
            for _ in range(2):
                with backends.cudnn.flags(enabled=False):
                    assert not backends.cudnn.enabled
            assert backends.cudnn.rnn.fp32_precision != "tf32"
        assert settings() == before
