"""`--module`: the user's own class, with the weights of a file."""

import hashlib
import random

import pytest
import torch
from models.modules import by_the_author, doubted, said
from models.sources import assert_same_logits, some_words
from safetensors.torch import save_model

from seqaudit import InputError, load
from seqaudit.commands.sweep.jobs import rows_of
from seqaudit.commands.sweep.plan import read_plan
from seqaudit.models.formats.python_source import import_object

WORDS = some_words()
SOURCE = """
import random
import torch
from torch import nn
from .sizes import WIDTH

print("importing")
torch.manual_seed(7)
random.seed(7)

class Net(nn.Module):
    def __init__(self, tokens, width=WIDTH, layers=1, tied=False, noise=False, note=""):
        super().__init__()
        print("building")
        self.embedding = nn.Embedding(tokens, width)
        self.layers = nn.Sequential(*(nn.Linear(width, width) for _ in range(layers)))
        self.out = nn.Linear(width, tokens)
        if tied:
            self.out.weight = self.embedding.weight
        self.register_buffer("scale", torch.linspace(1, 2, width))
        self.extra = [nn.Linear(width, width)] if noise else []

    def forward(self, ids):
        return self.out(self.layers(self.embedding(ids) * self.scale).tanh().mean(1))

def make(size):
    return Net(size["tokens"])

number = int
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "sizes.py").write_text("WIDTH = 4")
    (tmp_path / "net.py").write_text(SOURCE)
    return tmp_path / "net.py"


def trained(file, **options):
    kind = import_object(file, "Net")
    torch.manual_seed(3)
    return kind(3, **options)


def opened(file, state, call="Net(3)", **options):
    torch.save(state, file.with_name("m.pt"))
    return load(file.with_name("m.pt"), module=f"{file}:{call}", alphabet="abc", **options)


def prefixed(prefix):
    return lambda state: {prefix + key: value for key, value in state.items()}


@pytest.mark.parametrize(
    "saved",
    [
        dict,
        prefixed("module."),
        prefixed("_orig_mod.module."),
        lambda state: {"epoch": 3, "state_dict": prefixed("model.")(state)},
        lambda state: {k.replace("layers.", "layers.module."): v for k, v in state.items()},
        lambda state: {k: v for k, v in state.items() if k != "scale"},
    ],
)
def test_weights_as_people_save_them(file, saved):
    net = trained(file)
    model = opened(file, saved(net.state_dict()))
    assert_same_logits(model, WORDS, by_the_author(net, WORDS, "abc"))


def test_tied_weights_that_are_stored_once_in_half_precision(file):
    net = trained(file, tied=True).half()
    save_model(net, file.with_name("m.safetensors"))
    model = load(
        file.with_name("m.safetensors"), module=f"{file}:Net(3, tied=True)", alphabet="abc"
    )
    assert "half precision" in said(model)
    assert_same_logits(model, WORDS, by_the_author(net.float(), WORDS, "abc"))


def test_a_factory_and_tensors_to_ignore(file):
    net = trained(file)
    state = net.state_dict() | {"aux.weight": torch.ones(2, 2)}
    with pytest.raises(InputError, match=r"no place for 'aux\.weight'.*--ignore"):
        opened(file, state)
    model = opened(file, state, "make({'tokens': 3})", ignore="aux.*")
    assert "matches none" not in said(model)
    assert_same_logits(model, WORDS, by_the_author(net, WORDS, "abc"))


def test_building_is_quiet_leaves_the_streams_alone_and_is_recorded(file, capsys):
    state = trained(file).state_dict()
    random.seed(1)
    capsys.readouterr()
    streams = torch.get_rng_state().tolist(), random.getstate()
    model = opened(file, state)
    assert streams == (torch.get_rng_state().tolist(), random.getstate())
    assert not capsys.readouterr().out and not doubted(model)
    assert hashlib.sha256(file.read_bytes()).hexdigest() in said(model)


def test_random_layers_that_no_file_holds_are_a_caveat(file):
    model = opened(file, trained(file).state_dict(), "Net(3, noise=True)")
    assert "draws 'extra' at random" in doubted(model)


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        ("Net(3, 5)", {}, r"'scale' has the shape \[4\] in .*, but \[5\] in Net"),
        ("Net(3, layers=2)", {}, r"lacks 'layers\.1\.weight', 'layers\.1\.bias' of Net"),
        ("Net(3, tied=True)", {}, r"ties 'embedding\.weight', 'out\.weight', but they differ"),
        ("Net(3)", {"ignore": "out.*"}, "Take it out of --ignore"),
        ("Net", {}, r"raised TypeError.*against Net\(tokens, width=4"),
        ("Net(len('abc'))", {}, "must be literals.*len"),
        ("Net(3).eval()", {}, "cannot read .* as arguments"),
        ("Net(3", {}, "cannot read .* as arguments"),
        ("Nett(3)", {}, "defines no 'Nett'. It has 'Net', 'make'"),
        ("number(3)", {}, r"not an nn\.Module"),
    ],
)
def test_a_slip_gets_its_true_cause(file, call, options, message):
    with pytest.raises(InputError, match=message):
        opened(file, trained(file).state_dict(), call, **options)


def test_a_sweep_notices_a_change_in_the_class_or_the_function(file, tmp_path):
    plan, function = tmp_path / "plan.toml", tmp_path / "text.py"
    function.write_text("def ids(text): ...")
    plan.write_text(
        '[[step]]\ncommand = "extract"\nmodel = "m.pt"\nprepare = "text.py:ids"\n'
        "module = \"net.py:make({'tokens': 3})\""
    )
    names = set()
    for changed in (plan, plan, file, function):
        changed.write_text(changed.read_text() + "\n")
        names.add(rows_of(read_plan(plan), plan)[0].jobs["extract"].name)
    assert len(names) == 3
