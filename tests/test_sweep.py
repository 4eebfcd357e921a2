import csv
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pyarrow.parquet
import pytest
from machines import network, saved

import seqaudit
from seqaudit import InputError
from seqaudit.cli.main import main

COMPILED = """
[grid]
language = ["tomita1", "tomita2"]
cell = ["lstm", "gru"]

[[step]]
command = "compile"
spec = "$language"
cell = "$cell"

[[step]]
command = "check"
model = "$compile"
spec = "tomita1"
max-length = 6
columns = ["faults.0.word"]
"""

CARD = '[[step]]\ncommand = "card"\nmodel = "net"\n'

# Each call leaves a mark, so that a test can tell which jobs ran, and in which process.
MODELS = """
import os, pathlib, signal, time

def marked(name):
    def model(word):
        pathlib.Path(f"{name}.{os.getpid()}.mark").touch()
        while name == "slow" and not pathlib.Path("go").exists():
            time.sleep(0.02)
        return "0" not in word
    return model

first, second, third, slow = map(marked, ["first", "second", "third", "slow"])

def fatal(word):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def plan(folder, text):
    (folder / "plan.toml").write_text(text)
    return folder / "plan.toml"


def functions(folder, *names):
    (folder / "models.py").write_text(MODELS)
    step = 'command = "check"\nmodel = "models.py:$name"\nalphabet = "01"\nspec = "tomita1"'
    return plan(folder, f"grid.name = {json.dumps(names)}\n[[step]]\n{step}\nmax_length = 3")


def ran(folder):
    marks = list(folder.glob("*.mark"))
    for mark in marks:
        mark.unlink()
    return sorted({mark.name.split(".")[0] for mark in marks})


def timeless(result):
    return {k: v for k, v in result["table"].items() if not k.endswith(".seconds")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_grid_gives_one_table_in_three_forms_and_a_report(cli, tmp_path, open_report):
    run = cli("sweep", plan(tmp_path, COMPILED))
    table = run.result["table"]
    assert run.status == 0  # a fault that is found is no failure of the job
    assert table["language"] == ["tomita1", "tomita1", "tomita2", "tomita2"]
    assert table["cell"] == ["lstm", "gru", "lstm", "gru"]
    assert table["check.shortest_fault"] == [None, None, 1, 1]
    assert table["check.faults.0.word"][:2] == [None, None]
    assert json.loads(table["check.faults.0.word"][2]) == ["1"]
    assert pyarrow.parquet.read_table(run.folder / "table.parquet").to_pydict() == table
    with (run.folder / "table.csv").open(newline="") as stream:
        assert [row["check.shortest_fault"] for row in csv.DictReader(stream)] == ["", "", "1", "1"]
    assert all((run.folder / job / "report.html").is_file() for job in table["check.folder"])
    page = open_report(run.folder)
    assert "8 of 8 jobs done" in page.inner_text("#conclusion")
    assert page.locator("svg").count() == 2


def test_only_new_or_changed_jobs_run_again(tmp_path):
    kept = tmp_path / "kept"
    seqaudit.sweep(functions(tmp_path, "first", "second"), checkpoint=kept)
    assert ran(tmp_path) == ["first", "second"]
    moved = kept.rename(tmp_path / "moved")
    result = seqaudit.sweep(functions(tmp_path, "third", "first"), checkpoint=moved).to_dict()
    assert (ran(tmp_path), result["jobs"]["reused"]) == (["third"], 1)
    (tmp_path / "models.py").write_text(MODELS.replace('"0" not in', '"0" in'))
    result = seqaudit.sweep(tmp_path / "plan.toml", checkpoint=moved).to_dict()
    assert ran(tmp_path) == ["first", "third"]
    assert result["table"]["check.shortest_fault"] == [0, 0]


def test_points_share_the_jobs_that_do_not_differ_and_a_result_saves_them(tmp_path):
    text = """
    exclude = [{threshold = 0.9, case = {spec = "regex:0*", longest = 2}}]
    [grid]
    threshold = [0.5, 0.9]
    case = [{spec = "regex:1*", longest = 3}, {spec = "regex:0*", longest = 2}]
    [[step]]
    command = "compile"
    id = "net"
    spec = "tomita1"
    [[step]]
    command = "check"
    model = "$net/model.safetensors"
    spec = "${case.spec}"
    max_length = "${case.longest}"
    threshold = "$threshold"
    """
    result = seqaudit.sweep(plan(tmp_path, text))
    fields = result.to_dict()
    assert fields["table"]["case.longest"] == [3, 2, 3]
    assert fields["table"]["check.shortest_fault"] == [None, 1, None]
    assert fields["jobs"]["total"] == 4
    copy = pickle.loads(pickle.dumps(result))
    assert len(list((copy.save(tmp_path / "out") / "jobs").iterdir())) == 4
    assert list(copy.to_frame()["check.status"]) == ["done"] * 3


def test_a_failed_job_stops_only_those_that_need_it(cli, tmp_path):
    text = COMPILED.replace('"tomita2"]', '"=cmd|<b>"]').replace('"lstm", ', "")
    run = cli("sweep", plan(tmp_path, text))
    assert run.status == 1
    assert run.result["table"]["compile.status"] == ["done", "failed"]
    assert run.result["table"]["check.status"] == ["done", "skipped"]
    assert "=cmd|<b>" in run.out
    assert "\n'=cmd|<b>," in (run.folder / "table.csv").read_text()
    assert "<b>" not in (run.folder / "report.html").read_text()


def test_a_job_that_kills_its_process_fails_alone(tmp_path):
    result = seqaudit.sweep(functions(tmp_path, "first", "fatal", "second"), workers=2).to_dict()
    assert result["table"]["check.status"] == ["done", "failed", "done"]
    assert "process died" in result["failures"][0]["error"]


def test_ctrl_c_keeps_the_table_and_the_next_run_goes_on(tmp_path):
    arguments = ["sweep", str(functions(tmp_path, "first", "slow")), "--out", str(tmp_path / "out")]
    with subprocess.Popen(
        [sys.executable, "-m", "seqaudit", *arguments, "--workers", "1"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        wait_for(lambda: list(tmp_path.glob("slow.*.mark")))
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    stopped = json.loads((tmp_path / "out" / "result.json").read_text())
    assert stopped["table"]["check.status"] == ["done", "waiting"]
    ran(tmp_path)
    (tmp_path / "go").touch()
    assert main(arguments) == 0
    assert ran(tmp_path) == ["slow"]
    assert len(list((tmp_path / "out" / "jobs").iterdir())) == 2


def test_a_killed_sweep_leaves_no_workers(tmp_path):
    arguments = ["sweep", str(functions(tmp_path, "slow")), "--out", str(tmp_path / "out")]
    with subprocess.Popen([sys.executable, "-m", "seqaudit", *arguments]) as process:
        try:
            wait_for(lambda: list(tmp_path.glob("slow.*.mark")))
            assert main(arguments) == 2  # the folder is in use
            workers = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            wait_for(lambda: not any(map(is_running, workers)))
        finally:
            (tmp_path / "go").touch()
    assert len(workers) >= 2


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_job_runs_again_on_an_edited_neighbour(tmp_path):
    file, kept = functions(tmp_path, "first"), tmp_path / "kept"
    (tmp_path / "models.py").write_text("from sweep_helper import first")
    faults = []
    for symbol in "01":
        (tmp_path / "sweep_helper.py").write_text(f"first = lambda word: '{symbol}' not in word")
        faults += seqaudit.sweep(file, checkpoint=kept, workers=1).columns["check.shortest_fault"]
    assert faults == [None, 1]


def test_a_cluster_that_loses_a_worker_gives_the_local_table(tmp_path):
    distributed = pytest.importorskip("distributed")
    file = functions(tmp_path, "first", "slow", "second", "third")
    (tmp_path / "go").touch()
    local = seqaudit.sweep(file).to_dict()
    (tmp_path / "go").unlink()
    ran(tmp_path)
    quiet = {"dashboard_address": None, "host": "127.0.0.1", "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster,
        ThreadPoolExecutor() as background,
    ):
        address = cluster.scheduler_address
        running = background.submit(
            seqaudit.sweep, file, scheduler=address, checkpoint=tmp_path / "out"
        )
        wait_for(lambda: list(tmp_path.glob("slow.*.mark")))
        victim = next(tmp_path.glob("slow.*.mark")).name.split(".")[1]
        os.kill(int(victim), signal.SIGKILL)
        (tmp_path / "go").touch()
        result = running.result(timeout=120).to_dict()
    assert len(list(tmp_path.glob("slow.*.mark"))) == 2
    assert result["jobs"]["done"] == 4
    assert timeless(result) == timeless(local)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[grid]", "[grid", "not valid TOML"),
        ("[grid]", "format = 2\n[grid]", "Upgrade"),
        ("[grid]", "[grids]", "'grids'"),
        ('["lstm", "gru"]', '"lstm"', "'grid cell'"),
        ('"check"', '"chek"', "no command 'chek'"),
        ('"check"', '"sweep"', "no command 'sweep'"),
        ('"check"', '"compile"', "names two things"),
        ("[grid]", f"{CARD}seeds = 1\n[grid]", "step 1: .* no option named 'seeds'"),
        ("[grid]", f'{CARD}seed = "six"\n[grid]', "seed is 'six'"),
        ("[grid]", f'{CARD}out = "here"\n[grid]', "takes no 'out'"),
        ("[grid]", '[[step]]\ncommand = "card"\n[grid]', "required argument: 'model'"),
        ('spec = "tomita1"', 'spec = "regex:1*$"', "stray \\$"),
        ('"$compile"', '"$train"', "neither in the grid nor an earlier step"),
        ('cell = "$cell"', "", "no step uses 'cell'"),
        ("[grid]", 'exclude = [{cell = "rnn"}]\n[grid]', "not in the grid"),
        ("[grid]", f"[grid]\na = {list(range(999))}\nb = {list(range(999))}", "over the limit"),
        ("= 6", "= " + "[" * 5000 + "]" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_a_slip_in_the_file_is_named_before_any_job_runs(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        seqaudit.sweep(plan(tmp_path, COMPILED.replace(old, new)), checkpoint=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_paths_are_read_beside_the_file(tmp_path):
    saved(network("1*"), tmp_path / "net")
    file = plan(tmp_path, '[[step]]\ncommand = "card"\nmodel = "net"')
    assert seqaudit.sweep(file).to_dict()["table"]["card.status"] == ["done"]
