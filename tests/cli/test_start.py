"""What a command imports, and the order in which it prints and writes."""

import json
import os
import signal
import subprocess
import sys

import pytest
from machines import network, saved, spelt

from seqaudit.commands.base.result import Result

CHECK = ["--spec", "tomita1", "--max-faults", "1"]


@pytest.fixture
def model(tmp_path):
    return saved(network("1*|00"), tmp_path / "model")


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_recurrent_files_rules_and_functions_need_no_torch(cli, model, tmp_path):
    from models import keras_models as keras

    cli("check", model, *CHECK)  # fills the cache of kernels, since compiling does import SciPy
    layers = [keras.L.Embedding(2, 4), keras.L.GRU(5), keras.L.Dense(1, "sigmoid")]
    keras.saved(keras.built(layers), tmp_path)
    (tmp_path / "f.py").write_text("def short(word):\n    return len(word) < 3\n")
    (tmp_path / "words.txt").write_text("0\n11\n")
    (tmp_path / "p.toml").write_text('[[property]]\nname = "n"\nwords = "regex:0+"\nlabel = "0"\n')
    code = f"""
import sys, seqaudit
from seqaudit.cli.main import main
assert main(["check", "model", *{CHECK}, "--out", "out"]) == 1
assert not {{"torch", "scipy.linalg", "sklearn"}} & sys.modules.keys()
assert seqaudit.extract("model", max_length=5).fits
assert seqaudit.check("model", properties="p.toml", max_faults=1).failed
assert len(seqaudit.predict("model", data="words.txt").first_predictions) == 2
for source in "m.keras", "f.py:short", "regex:0*":
    assert seqaudit.check(source, "tomita1", alphabet="01", max_faults=1).failed
assert "torch" not in sys.modules
"""
    python(code, tmp_path)


def test_tf32_is_off_even_if_a_function_is_the_first_to_import_torch(tmp_path):
    code = """
import sys, seqaudit
seen = set()
def model(word):
    import torch
    seen.add(torch.backends.cudnn.rnn.fp32_precision)
    return True
seqaudit.check(model, "tomita1", alphabet="01", max_faults=1)
assert seen and "tf32" not in seen
assert sys.modules["torch"].backends.cudnn.rnn.fp32_precision == "tf32"  # torch's default
"""
    python(code, tmp_path)


def test_the_conclusion_comes_first_and_ctrl_c_does_not_lose_the_report(
    cli, model, capsys, monkeypatch
):
    draw, printed = Result.page, []

    def page(result):
        printed.append(capsys.readouterr().out)
        os.kill(os.getpid(), signal.SIGINT)
        return draw(result)

    monkeypatch.setattr(Result, "page", page)
    run = cli("check", model, *CHECK)
    assert printed[0].startswith("The model is wrong") and run.status == 1
    assert run.out == f"\nReport: {run.folder / 'report.html'}\n"
    assert (run.folder / "report.html").is_file()


def test_the_result_is_saved_though_the_reader_has_left(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "seqaudit", "check", "regex:1*|00", "--alphabet", "01", *CHECK]
    done = subprocess.run([*command, "--out", tmp_path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1 and b"Error" not in done.stderr
    assert spelt(json.loads((tmp_path / "result.json").read_text())["faults"]) == ["00"]


def test_the_result_is_saved_though_printing_fails(cli, model, monkeypatch):
    monkeypatch.setattr("seqaudit.reporting.terminal.print_document", lambda *_: 1 / 0)
    run = cli("check", model, *CHECK)
    assert (run.status, spelt(run.result["faults"])) == (3, ["00"])
