"""Torch's file formats, read without torch's own loader."""

import io
import pickle
import random
import zipfile
from contextlib import suppress

import pytest
import torch
from models.sources import Network

from seqaudit import InputError, load
from seqaudit.models.formats.checkpoints.torch_file import read_torch_file


def some_tensors():
    torch.manual_seed(0)
    whole, noted = torch.randn(4, 6), torch.ones(2)
    noted.note = "an attribute"
    dtypes = (torch.half, torch.bfloat16, torch.double, torch.long, torch.bool, torch.uint8)
    return {
        "whole": whole,
        "part": whole[1:3, 2::2],
        "turned": whole.T,
        "repeated": whole[0].expand(3, 6),
        "negated": torch._neg_view(whole),
        "parameter": torch.nn.Parameter(torch.randn(2)),
        "noted": noted,
        "scalar": torch.tensor(2.5),
        "empty": torch.empty(0, 3),
        **{str(dtype): (9 * torch.rand(3)).to(dtype) for dtype in dtypes},
    }


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, tensor in expected.items():
        assert found[name].dtype == tensor.dtype and torch.equal(found[name], tensor), name


def written(content, is_zip=True, **options):
    stream = io.BytesIO()
    torch.save(content, stream, _use_new_zipfile_serialization=is_zip, **options)
    return stream.getvalue()


def with_pickle_changed(content, old, new):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as given, zipfile.ZipFile(stream, "w") as changed:
        for name in given.namelist():
            data = given.read(name)
            if name.endswith("data.pkl"):
                assert old in data
                data = data.replace(old, new)
            changed.writestr(name, data)
    return stream.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "model.pt").write_bytes(content)
        return read_torch_file(tmp_path / "model.pt")

    return read


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("is_zip", [True, False])
def test_every_format_gives_the_tensors_that_were_saved(read, is_zip, protocol):
    tensors = some_tensors()
    assert_same(read(written(tensors, is_zip, pickle_protocol=protocol)), tensors)


def test_newer_dtypes_and_plain_pickles(read):
    tensors = {"small": torch.arange(4).to(torch.uint16)}
    assert_same(read(written(tensors)), tensors)
    assert_same(read(pickle.dumps(some_tensors())), some_tensors())


def test_tensors_saved_on_a_gpu_come_out_on_the_cpu(read):
    tensors = some_tensors()
    content = with_pickle_changed(written(tensors), b"\x03\0\0\0cpu", b"\x06\0\0\0cuda:1")
    assert_same(read(content), tensors)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"K\x07K\x0b\x86", b"K\x08K\x0b\x86", "reaches beyond its storage"),
        (b"K\x0bK\x01\x86", b"K\x0bK\x02\x86", "reaches beyond its storage"),
        (b"K\x0bK\x01\x86", b"K\x0bJ\xff\xff\xff\xff\x86", "no proper shape"),
        (b"QK\x00", b"QK\x01", "reaches beyond its storage"),
        (b"KMt", b"J\xff\xff\xff\x7ft", "are missing"),
    ],
    ids=["size", "stride", "negative stride", "offset", "storage"],
)
def test_a_view_must_lie_in_its_storage(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(with_pickle_changed(written(torch.zeros(7, 11)), old, new))


def test_a_small_file_cannot_ask_for_much_memory(tmp_path):
    torch.save({"fc.weight": torch.zeros(1).expand(10**6, 10**6)}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="over the limit"):
        load(tmp_path / "model.pt", alphabet="ab")


def test_an_old_file_that_is_cut_short_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(written(some_tensors(), is_zip=False)[:-1])


@pytest.mark.parametrize("change", [torch.Tensor.to_sparse, lambda tensor: tensor.to("meta")])
def test_a_tensor_without_plain_values_is_never_just_left_out(tmp_path, change):
    tensors = Network().state_dict()
    torch.save(tensors | {"fc.bias": change(tensors["fc.bias"])}, tmp_path / "model.pt")
    with pytest.raises(InputError, match=r"'fc\.bias' .* sparse or without values"):
        load(tmp_path / "model.pt", alphabet="abc")


@pytest.mark.filterwarnings("ignore:.*invalid.*escape")
def test_damage_to_a_pickled_module_gives_an_input_error_or_a_model(tmp_path):
    chance, whole = random.Random(0), written(Network(between=torch.nn.Tanh()), is_zip=False)
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        (tmp_path / "model.pt").write_bytes(damaged)
        with suppress(InputError):
            load(tmp_path / "model.pt", alphabet="abc")


def test_an_old_file_that_is_cut_within_an_empty_tensor_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(written({"empty": torch.zeros(0)}, is_zip=False)[:-1])
