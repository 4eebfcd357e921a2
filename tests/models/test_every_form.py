"""One network, however it is saved, has the same logits and the same automaton."""

import pytest
import torch
from models.forms import every_form
from models.sources import assert_same_logits, some_words, source_logits

import seqaudit


def no_two_ones_in_a_row():
    """A GRU with noise on every weight. Unit 0 holds the last symbol, and unit 1 latches on 11."""
    tensors = {
        "embedding.weight": torch.tensor([[0.0], [1.0]]),
        "rnn.weight_ih_l0": torch.tensor([[0.0], [0], [0], [-20], [9], [0]]),
        "rnn.weight_hh_l0": torch.tensor([[0.0, 0], [0, 0], [0, 0], [-20, 0], [0, 0], [0, 0]]),
        "rnn.bias_ih_l0": torch.tensor([9.0, 9, -9, 32, 0, 9]),
        "rnn.bias_hh_l0": torch.zeros(6),
        "fc.weight": torch.tensor([[0.0, 4], [0, -4]]),
        "fc.bias": torch.tensor([-2.0, 2]),
    }
    torch.manual_seed(0)
    return {name: value + 0.005 * torch.randn_like(value) for name, value in tensors.items()}


@pytest.mark.usefixtures("brief_search")
def test_every_form_gives_the_same_logits_and_the_same_automaton(tmp_path):
    words, forms = some_words("01"), []
    for form, saved, options, source in every_form(no_two_ones_in_a_row(), "01", tmp_path):
        model = seqaudit.load(saved, **options)
        assert_same_logits(model, words, source_logits(source, words, "01"))
        automaton = seqaudit.extract(model, max_length=7, budget=20).to_dict()["automaton"]
        assert automaton["transitions"] == [[0, 1], [0, 2], [2, 2]], form
        assert automaton["accepting"] == [0, 1], form
        forms.append(form)
    assert len(forms) == 18
