import json
import re
import signal
import subprocess
import sys

import pytest
from machines import network, regex, saved, spelt, write_automaton

import seqaudit
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.languages import EMAIL
from seqaudit.cli.main import main
from seqaudit.commands.base.catalogue import command_names


@pytest.fixture
def model(tmp_path):
    return saved(network("1*|00"), tmp_path / "model")


def test_check_exits_with_1_on_a_fault_for_every_form_of_spec(cli, model, tmp_path):
    (tmp_path / "spec.py").write_text("def ones(word):\n    return '0' not in word\n")
    files = [tmp_path / f"spec.{suffix}" for suffix in ("json", "dot", "att")]
    for file in files:
        write_automaton(regex("1*"), file)
    old = saved(network("1*"), tmp_path / "old")
    for spec in ("tomita1", "regex:1*", f"{tmp_path}/spec.py:ones", f"model:{old}", *files):
        run = cli("check", model, "--spec", spec, "--max-length", 5)
        assert (run.status, spelt(run.result["faults"])) == (1, ["00"])
        assert "It accepts “00”" in run.out.split("\n")[0]
    assert cli("check", model, "--spec", "regex:1*|00", "--max-length", 5).status == 0


def test_extract_writes_a_rule_that_serves_as_a_spec(cli, model):
    run = cli("extract", model, "--method", "exact", "--max-length", 8, "--seed", 3)
    assert (run.status, run.result["format"], run.result["run"]["options"]["seed"]) == (0, 1, 3)
    assert len(run.result["run"]["sha256"]["model"]) == 64
    assert (run.folder / "rule.svg").read_text().startswith("<svg")
    assert read_automaton(run.folder / "rule.dot")("00")
    for spec in (run.folder, run.folder / "rule.json", run.folder / "result.json"):
        assert cli("check", model, "--spec", spec, "--max-length", 8).status == 0


def test_a_function_writes_nothing_until_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = seqaudit.check(network("1*|00"), spec="regex:1*", max_faults=1)
    assert "<iframe" in result._repr_html_()
    assert not list(tmp_path.iterdir())
    assert json.loads((result.save("here") / "result.json").read_text()) == result.to_dict()


def test_each_run_gets_a_new_folder_by_default(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        main(["check", str(model), "--spec", "tomita1", "--max-faults", "1"])
    assert len(list(tmp_path.glob("seqaudit-results/*/report.html"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "absent.pt", "--spec", "tomita1"], "absent.pt"),
        (["check", "MODEL"], "--spec"),
        (["extract", "MODEL", "--budget", "soon"], "--budget"),
        (["extract", "MODEL", "--examples", "absent\x1b[2J.txt"], r"absent\x1b[2J.txt"),
        (["extrakt"], "extrakt"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(cli, model, arguments, message):
    run = cli(*(model if argument == "MODEL" else argument for argument in arguments))
    assert run.status == 2
    assert message in run.err and "Traceback" not in run.err
    assert not run.folder.exists()


def test_a_bug_exits_with_3(cli, model, monkeypatch):
    monkeypatch.setattr("seqaudit.commands.check.run.find_faults", lambda *_, **__: 1 / 0)
    run = cli("check", model, "--spec", "tomita1")
    assert (run.status, "bug in seqaudit" in run.err) == (3, True)


def test_ctrl_c_writes_the_best_result_so_far(model, tmp_path):
    command = [sys.executable, "-m", "seqaudit", "check", model, "--spec", "tomita1"]
    with subprocess.Popen(
        [*command, "--budget", "600", "--out", tmp_path / "out"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        next(line for line in process.stderr if b"1 found" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (result["stop_reason"], spelt(result["faults"])) == ("interrupted", ["00"])


def modules_after(*arguments):
    code = "import sys, seqaudit.cli.main as m; m.main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    return done.stdout, set(done.stderr.split())


def test_help_lists_every_command_and_loads_no_library():
    text, modules = modules_after("--help")
    assert all(f"\n  {name} " in text for name in command_names())
    assert not modules & {"torch", "numpy", "pydantic", "cyclopts", "rich"}


def test_a_command_line_loads_only_its_own_options():
    text, modules = modules_after("omit", "--help")
    assert "--text-column" in text and "torch" not in modules
    loaded = [name for name in command_names() if f"seqaudit.commands.{name}.options" in modules]
    assert loaded == ["omit"]


def test_the_version_and_a_misspelt_command(capsys):
    assert (main(["--version"]), main(["chek", "tomita1"])) == (0, 2)
    out, err = capsys.readouterr()
    assert out == f"{seqaudit.__version__}\n" and "Is 'check' meant?" in err


def test_every_public_name_loads():
    assert all(callable(getattr(seqaudit, name)) for name in seqaudit.__all__)


def test_the_demo_shows_non_addresses_that_a_perfect_network_accepts(cli):
    run = cli("demo")
    result = run.result
    assert run.status == 0
    assert result["examples"]["model_correct"] == result["examples"]["labelled"] == 1000
    accepted = spelt(case for case in result["faults"] if case["model"])
    assert accepted and not any(re.fullmatch(EMAIL, word) for word in accepted)
    assert "non-addresses" in run.out
