"""Models that other people published give their authors' own outputs, however they are opened."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "published_models.py"))


@pytest.mark.parametrize("way", ["logits", "flags", "prepare"])
@pytest.mark.parametrize("model", BENCHMARK["MODELS"], ids=lambda model: model.name)
def test_predict_gives_the_authors_outputs(shared, cli, tmp_path, model, way):
    folder = shared / "networks" / "published" / model.name
    options = model.options(way, folder, tmp_path)
    run = cli("predict", folder / model.file, *options, "--data", folder / "expected.tsv")
    assert run.status == 0, run.err
    assert BENCHMARK["largest_error"](run.result, folder) < 1e-4
