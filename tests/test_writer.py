"""No command loses a file of the user's, and text stays text."""

import csv
import io
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from seqaudit import InputError
from seqaudit.commands.base import writer
from seqaudit.commands.base.input_paths import paths_in
from seqaudit.commands.base.options import Options
from seqaudit.commands.base.writer import claimed, write_result
from seqaudit.core.spreadsheets import inert_cell, restored_cell, table_lines
from seqaudit.data.tables import parse_table


class Declared(Options):
    WRITES = ("spec.json", "certificate.json", "*.svg")
    KEEPS = ("certificate.json",)


@pytest.fixture
def out(tmp_path, monkeypatch):
    """The folder of a command `make`, which is declared as above."""
    monkeypatch.setattr(writer, "is_command", lambda name: name == "make")
    monkeypatch.setattr(writer, "options_of", {"make": Declared}.get)
    monkeypatch.chdir(tmp_path)
    return Path("out")


def save(folder, files=(), command="make", inputs=()):
    result = f'{{\n "format": 1,\n "command": "{command}",\n "run": "{os.urandom(4).hex()}"\n}}\n'
    return write_result(folder, command, {"result.json": result, **dict(files)}, inputs)


def contents(folder):
    return {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def assert_refused(folder, message, files, inputs=()):
    """Both before the work and on saving, and with nothing changed."""
    before = contents(folder)
    with pytest.raises(InputError, match=message), claimed(folder, "make", inputs):
        pytest.fail("the work began")
    with pytest.raises(InputError, match=message):
        save(folder, files, inputs=inputs)
    assert contents(folder) == before


def test_a_run_replaces_all_of_the_last_one_and_nothing_else(out):
    save(out, {"spec.json": "old", "rule.svg": "old", "figures.json": "old"})
    (out / "notes.svg").write_text("mine")
    with claimed(out, "make"):
        save(out, {"spec.json": "new"})
    assert set(contents(out)) == {".seqaudit-ledger", "result.json", "spec.json", "notes.svg"}
    assert (out / "spec.json").read_text() == "new"


def test_a_file_of_the_user_is_not_replaced(out):
    out.mkdir()
    (out / "spec.json").write_text("mine")
    assert_refused(out, "spec.json was not written by `make`", {"spec.json": "new"})
    save(out, {"spec.json": "mine"})  # which changes nothing, and does not make it seqaudit's
    save(out)
    assert (out / "spec.json").read_text() == "mine"


@pytest.mark.parametrize("files", [{"spec.json": "new"}, {}])
def test_an_edited_file_is_neither_replaced_nor_deleted(out, files):
    (save(out, {"spec.json": "old"}) / "spec.json").write_text("edited")
    assert_refused(out, "spec.json was changed", files)


def test_the_result_of_another_command_stays(out):
    assert_refused(save(out, command="other"), "holds a result of `other`", {})


@pytest.mark.parametrize(
    "option",
    [
        *("out/spec.json", "out", "out/../out/", "model:out", "train=out/spec.json", "."),
        *("a.csv,out/spec.json", "soft", "hard.py:name", "model:hard.py:Net(a='b:c')", "links"),
        [{"test": Path("out/spec.json")}],
    ],
    ids=str,
)
def test_an_input_is_not_replaced_under_any_name(out, option):
    file = save(out, {"spec.json": "old"}).absolute() / "spec.json"
    Path("soft").symlink_to(file)
    Path("hard.py").hardlink_to(file)
    Path("links").mkdir()
    Path("links/other.json").symlink_to(file)
    assert_refused(out, "is an input", {"spec.json": "new"}, paths_in(option))


def test_results_may_lie_below_a_model_folder(out):
    save(out / "audit")
    with claimed(out / "audit", "make", paths_in(["out", "regex:."])):
        save(out / "audit")


@pytest.mark.parametrize("files", [{}, {"spec.json": "other", "certificate.json": "proof"}])
@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_certificate_stays_with_its_own_files(out, files, has_ledger):
    proof = {"spec.json": "old", "certificate.json": "proof"}
    save(save(out, proof), proof)  # the same again harms nothing
    if not has_ledger:
        (out / ".seqaudit-ledger").unlink()
    assert_refused(out, "already holds certificate.json", files)


def test_a_folder_of_the_first_release_is_usable_and_loses_nothing(out):
    (save(out, {"spec.json": "perhaps edited"}) / ".seqaudit-ledger").unlink()
    with claimed(out, "make"), pytest.warns(UserWarning, match="earlier-1"):
        save(out, {"spec.json": "new"})
    save(out, {"spec.json": "newer"})
    assert (out / "earlier-1/spec.json").read_text() == "perhaps edited"
    assert not (out / "earlier-2").exists()


def test_a_failure_leaves_the_last_result_whole_and_no_empty_folder(out):
    def pieces():
        yield "half"
        raise RuntimeError

    with pytest.raises(RuntimeError), claimed(out / "a" / "b", "make"):
        save(out / "a" / "b", {"spec.json": pieces()})
    assert not out.exists()
    before = contents(save(out, {"spec.json": "old"}))
    with pytest.raises(RuntimeError):
        save(out, {"spec.json": pieces()})
    assert contents(out) == before


def test_a_second_run_is_refused_at_once(out):
    with claimed(out, "make"), ThreadPoolExecutor() as other:
        assert "Another run is writing" in str(other.submit(save, out).exception())
        save(out)


def test_a_killed_run_leaves_no_lock(out):
    script = (
        "import pathlib; from seqaudit.commands.base.writer import locked\n"
        "with locked(pathlib.Path('out')): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="Another run is writing"):
            save(out)
        holder.send_signal(signal.SIGKILL)
    assert set(contents(save(out))) == {".seqaudit-ledger", "result.json"}


def test_a_file_is_no_folder(out):
    out.write_text("mine")
    with pytest.raises(InputError, match="out is a file"):
        save(out / "below")


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_table_runs_nothing_and_reads_back(out, separator):
    words = ["=1+1", "-x", "+", "@a", " =1", "'=1", "=a'", "'+'", "'tis", "-1", "-1+1", '="a"']
    text = "".join(table_lines([["word", "n"], *([word, -2] for word in words)], separator))
    cells = [row[0] for row in csv.reader(io.StringIO(text), delimiter=separator)]
    assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == ["-1"]
    table = parse_table(text, ["word"], save(out, {"t.csv": text}) / "t.csv")
    assert (table.cells("word"), set(table.cells("n"))) == (words, {"-2"})


def test_a_carriage_return_starts_no_row():
    assert list(table_lines([["a\r=1", None]], ",")) == ['"a\r=1",\n']


@given(st.text("'=-1a \t", max_size=6))
def test_every_cell_can_be_restored(text):
    assert restored_cell(inert_cell(text)) == text


def test_a_quotation_in_a_table_of_the_user_keeps_its_apostrophes():
    words = ["'+'", "'@ann hello' he said"]
    assert parse_table("\n".join(["word", *words]), ["word"], "a table").cells("word") == words


@pytest.mark.filterwarnings("error")
def test_only_a_table_that_seqaudit_wrote_loses_an_apostrophe(out):
    mine = save(out) / "mine.csv"
    assert parse_table("word\n'-x\n-y", ["word"], mine).cells("word") == ["'-x", "-y"]
    with pytest.warns(UserWarning, match="keep their first apostrophe"):  # It may be a copy.
        assert parse_table("word\n'-x", ["word"], mine).cells("word") == ["'-x"]
