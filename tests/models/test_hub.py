"""Which files of a Hugging Face model are read, and what is recorded of them."""

import hashlib
import json
import os

import huggingface_hub
import pytest
import torch
from models.test_transformers import TEXTS, alone, assert_close, saved, tiny

from seqaudit import InputError
from seqaudit.commands.common.load import open_any
from seqaudit.core.files import sha256_of

CLASSIFIER = "BertForSequenceClassification"
COMMITS = {"main": "a" * 40, "v1": "b" * 40}


def reader(source, **options):
    return open_any(source, options).sentence_classifier()


def test_a_revision_picks_the_files_and_its_commit_is_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    cache, models = tmp_path / "models--someone--tiny", {}
    (cache / "refs").mkdir(parents=True)
    for labels, (name, commit) in enumerate(COMMITS.items(), 2):
        models[commit] = tiny(CLASSIFIER, num_labels=labels)
        saved(cache / "snapshots" / commit, models[commit])
        (cache / "refs" / name).write_text(commit)

    for revision, commit in [(None, "a" * 40), ("v1", "b" * 40), ("b" * 40, "b" * 40)]:
        model = reader("hf:someone/tiny", revision=revision)
        assert_close(model.scores(TEXTS[:1])[0], alone(models[commit], TEXTS[0]))
        assert f"Its files are those of --revision {commit}." in model.description.assumptions
        weights = cache / "snapshots" / commit / "model.safetensors"
        assert model.description.sha256 == sha256_of(weights)

    opened = open_any("hf:someone/tiny", {})
    (cache / "refs" / "main").write_text(COMMITS["v1"])
    assert len(opened.sentence_classifier().labels) == 2
    with pytest.raises(InputError, match="at --revision v2"):
        reader("hf:someone/tiny", revision="v2")


def test_a_folder_or_an_object_has_no_revision(tmp_path):
    model = tiny(CLASSIFIER)
    for source in (saved(tmp_path, model), model):
        with pytest.raises(InputError, match="--revision is for a model on the hub"):
            reader(source, revision="v1")


def test_shards_have_one_hash(tmp_path):
    network, tokenizer = tiny(CLASSIFIER)
    network.save_pretrained(tmp_path, max_shard_size="8KB")
    tokenizer.save_pretrained(tmp_path)
    hashes = [f"{sha256_of(shard)}\n" for shard in sorted(tmp_path.glob("*.safetensors"))]
    assert len(hashes) > 1
    assert (
        reader(tmp_path).description.sha256 == hashlib.sha256("".join(hashes).encode()).hexdigest()
    )


def test_pickled_weights_are_hashed_and_never_run(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    model, weights = tiny(CLASSIFIER), tmp_path / "pytorch_model.bin"
    (saved(tmp_path, model) / "model.safetensors").unlink()
    torch.save(model[0].state_dict(), weights)
    assert reader(tmp_path).description.sha256 == sha256_of(weights)
    torch.save({**model[0].state_dict(), "more": Planted()}, weights)
    with pytest.raises(InputError, match="are not plain tensors"):
        reader(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_configuration_chooses_no_code(tmp_path):
    model = tiny(CLASSIFIER)
    file = saved(tmp_path, model) / "config.json"
    own = {"attn_implementation": "flash_attention_2", "auto_map": {"AutoModel": "code.Model"}}
    file.write_text(json.dumps(json.loads(file.read_text()) | own | {"return_dict": False}))
    opened = reader(tmp_path)
    assert_close(opened.scores(TEXTS[:1])[0], alone(model, TEXTS[0]))
    assert "comes with code of its own" in opened.description.caveats[0]


@pytest.mark.parametrize("case", ["left-padding-classifier", "roberta-position-limit"])
def test_the_shared_cases(shared, case):
    folder = shared / "inputs" / case
    logits = json.loads((folder / "expected.json").read_text())["logits"]
    assert_close(reader(folder / "model").scores(list(logits)), list(logits.values()))
