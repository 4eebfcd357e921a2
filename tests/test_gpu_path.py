"""`device="cuda"` against the CPU: on a simulated card, and on a real one where there is any."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from machines import is_language, network, regex, spelt
from proof.subjects import CELLS, random_model
from simulated_gpu import SimulatedGpu, fused_gru, fused_lstm
from torch import nn

import seqaudit
from seqaudit.automata.languages import builtin_language
from seqaudit.core.budget import Budget, progress_to
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.models.recurrent.compile.machines import compile_machine

pytestmark = pytest.mark.usefixtures("brief_search")


@pytest.fixture(params=["simulated", "real"])
def gpu(request):
    if request.param == "real" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    with SimulatedGpu() if request.param == "simulated" else nullcontext() as card:
        yield "cuda"
    assert card is None or card.calls > 10


def test_the_simulated_card_refuses_what_a_real_one_would():
    with SimulatedGpu():
        there = torch.ones(3).to("cuda") * 2
        with pytest.raises(RuntimeError, match="both"):
            there + torch.ones(3)
        with pytest.raises(TypeError):
            there.numpy()
        assert there.cpu().numpy().tolist() == [2, 2, 2]


def test_the_simulated_kernels_are_torchs_cells():
    x, h, c = torch.randn(3, 5, 4).unbind()
    for cell, kernel, state in [
        (nn.LSTMCell(4, 4), fused_lstm, (h, c)),
        (nn.GRUCell(4, 4), fused_gru, h),
    ]:
        gates = x @ cell.weight_ih.T + cell.bias_ih, h @ cell.weight_hh.T + cell.bias_hh
        ours = torch.cat(kernel(*gates, c if kernel is fused_lstm else h)[:-1])
        theirs = cell(x, state)
        torch.testing.assert_close(ours, torch.cat(theirs) if kernel is fused_lstm else theirs)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("framed", [False, True])
def test_every_way_of_stepping_gives_the_ordinary_logits(gpu, cell, framed):
    model = random_model(cell, framed=framed, readout="mean" if framed else "last", num_layers=2)
    stepper, words = model.stepper(gpu), all_words(2, 8)
    expected = model.scores(words)
    ran = stepper.run(stepper.start(), np.zeros(len(words), np.int64), words, Budget())
    along = stepper.run_prefixes(words, Budget())[words.prefix_starts() + words.lengths]
    pairs = stepper.scores(stepper.successors(stepper.successors(stepper.start())), Budget())
    for found, wanted in [(ran, expected), (along, expected), (pairs, expected[3:7])]:
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_batch_of_words_waits_for_the_device_once_and_fuses_its_gates():
    words = all_words(2, 9)
    with SimulatedGpu() as card:
        random_model("lstm", num_layers=2).stepper("cuda").run_prefixes(words, Budget())
    assert (card.waits, card.fused) == (1, 2 * 9)


def test_chunks_shrink_until_they_fit():
    model, words = random_model("gru", hidden=10), all_words(2, 10)
    with SimulatedGpu(most_floats=30 * 200) as card:
        stepper = model.stepper("cuda")
        found = stepper.run(stepper.start(), np.zeros(len(words), np.int64), words, Budget())
    assert card.refusals
    np.testing.assert_allclose(found, model.scores(words), atol=1e-5)
    with SimulatedGpu(most_floats=100), pytest.raises(seqaudit.InputError, match="--device cpu"):
        stepper.run_prefixes(words, Budget())


def test_check_finds_the_planted_fault(gpu):
    result = seqaudit.check(network("1*|1{9}0"), "regex:1*", max_faults=1, device=gpu)
    assert spelt(result.to_dict()["faults"]) == ["1111111110"]
    assert "<svg" in result.page()


@pytest.mark.parametrize("method", ["rule", "exact", "weiss"])
def test_extract_finds_the_rule(gpu, method):
    result = seqaudit.extract(
        network("(10)*", cell="gru"), method=method, max_length=8, budget=120, device=gpu
    )
    assert is_language(result.to_dict(), regex("(10)*"))
    assert "<svg" in result.page()


def test_counters_finds_the_counter(gpu):
    model = compile_machine(builtin_language("anbn"), "lstm")
    assert len(seqaudit.counters(model, budget=120, device=gpu).to_dict()["counters"]) == 1


@pytest.mark.parametrize(
    "shape", [{"cell": "lstm", "framed": True}, {"cell": "gru", "one_hot": True}]
)
def test_a_repair_is_proved_on_the_cpu(gpu, shape, tmp_path):
    result = seqaudit.repair(random_model(hidden=12, **shape), "regex:b*", device=gpu)
    assert seqaudit.verify(result.save(tmp_path / "fixed")).to_dict()["outcome"] == "proved"
    assert {tensor.device.type for tensor in result.state_dict().values()} == {"cpu"}
    assert seqaudit.prove(result.model, "regex:b*", device=gpu).exit_status == 0


def test_retraining_runs_on_the_device(gpu):
    def stop_after_a_round(text):
        if text.startswith("tuning on faults"):
            raise KeyboardInterrupt

    with progress_to(stop_after_a_round):
        result = seqaudit.repair(random_model("lstm", hidden=8), "anbn", device=gpu)
    assert result.to_dict()["steps"] > 0


def test_tf32_is_off_while_verdicts_are_read():
    assert torch.backends.cudnn.rnn.fp32_precision == "tf32"  # torch's default
    seen = set()

    def model(word):
        seen.add(torch.backends.cudnn.rnn.fp32_precision)
        return True

    seqaudit.check(model, "regex:1*", alphabet="01", max_faults=1)
    seqaudit.extract(model, alphabet="01", max_length=3)
    assert seen == {"ieee"}
    assert torch.backends.cudnn.rnn.fp32_precision == "tf32"
