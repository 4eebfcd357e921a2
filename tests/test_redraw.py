"""`report`: saved results drawn again."""

import json
import pickle

import pytest
from machines import network

import seqaudit
from seqaudit.cli.main import main


@pytest.fixture(scope="module")
def saved_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    right, wrong = network("1*"), network("1*|1110")
    return [
        seqaudit.check(wrong, "tomita1", max_length=6).save(folder / "wrong<b>"),
        seqaudit.check(right, "tomita1", max_length=6).save(folder / "right"),
        seqaudit.extract(wrong, max_length=6).save(folder / "rule"),
    ]


def test_one_result_is_drawn_as_it_was(cli, saved_results, open_report):
    again = open_report(cli("report", saved_results[0]).folder)
    text, drawings = again.inner_text("body"), again.locator("svg").count()
    first = open_report(saved_results[0])
    assert (text, drawings) == (first.inner_text("body"), first.locator("svg").count())
    assert drawings


def test_several_are_compared_on_one_page(cli, saved_results, open_report):
    run = cli("report", *saved_results)
    assert "3 results: 2 of check, 1 of extract." in run.out
    rows = open_report(run.folder).locator("table").first.locator("tr").all_inner_texts()
    cells = [row.split("\t") for row in rows]
    assert [(row[0], row[2], row[3]) for row in cells[1:]] == [
        ("wrong<b>", "1", "4"),
        ("right", "0", ""),
    ]
    assert cli("report", run.folder).status == 0


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"format": 2}, "Upgrade"), ({"command": "os"}, "no command"), ({"faults": 3}, "damaged")],
)
def test_a_result_that_cannot_be_drawn_is_named(cli, saved_results, tmp_path, change, complaint):
    fields = json.loads((saved_results[0] / "result.json").read_text())
    (tmp_path / "result.json").write_text(json.dumps(fields | change))
    run = cli("report", saved_results[1], tmp_path)
    assert (run.status, complaint in run.err, str(tmp_path) in run.err) == (2, True, True)


def test_a_result_is_not_overwritten_by_its_own_report(saved_results):
    assert main(["report", str(saved_results[0]), "--out", str(saved_results[0])]) == 2


def test_results_in_memory_are_mixed_with_folders(saved_results, tmp_path):
    live = seqaudit.report(saved_results[0])
    mixed = pickle.loads(pickle.dumps(seqaudit.report([saved_results[1], live, live])))
    assert mixed.conclusion == "2 results: 1 of check, 1 of report."
    assert (mixed.results[1].folder, mixed.results[1].result) == ("report 2", live.to_dict())
    assert mixed.to_frame()["faults"][0] == 0
    assert live.page().count("<svg") == seqaudit.report(live).page().count("<svg") > 0
    with pytest.raises(seqaudit.InputError, match="is an input"):
        seqaudit.report(live.save(tmp_path)).save(tmp_path)
    with pytest.raises(seqaudit.InputError, match="takes results or their folders"):
        seqaudit.report([live.to_dict()])


def test_figures_are_saved_without_replacing_a_file_of_the_user(saved_results, tmp_path):
    result = seqaudit.report(saved_results[2])
    charts = result.figures()
    assert charts and all(chart.axes for chart in charts)
    pdfs, svgs = result.save_figures(tmp_path), result.save_figures(tmp_path, "svg")
    assert len(pdfs) == len(svgs) > len(charts)  # the automaton is drawn too
    assert {path.read_bytes()[:4] for path in pdfs} == {b"%PDF"}
    assert all(b"<svg" in path.read_bytes() for path in svgs)
    assert result.save_figures(tmp_path, "svg") == svgs
    svgs[0].write_text("touched up")
    with pytest.raises(seqaudit.InputError, match="was changed"):
        result.save_figures(tmp_path, "svg")
    assert svgs[0].read_text() == "touched up"
    with pytest.raises(seqaudit.InputError, match="pdf or svg"):
        result.save_figures(tmp_path, "png")
