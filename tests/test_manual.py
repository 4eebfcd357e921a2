"""The manual's examples.

Every `seqaudit` line must be one that the program takes. A block under `<!-- run -->` is also run,
in a folder where each earlier block under `<!-- file: NAME -->` has been saved.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import seqaudit
from seqaudit.cli.flags import build_app
from seqaudit.cli.main import main
from seqaudit.commands.base.catalogue import command_names

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (run|file: \S+) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


def command_lines(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("seqaudit ") and not line.endswith("--help"):
            yield shlex.split(line, comments=True)[1:], int(line.endswith("# exits with 1"))


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_line_is_valid(page):
    for _, _, block in BLOCK.findall(page.read_text()):
        for arguments, _ in command_lines(block):
            app = build_app(arguments[:1])
            command, *_ = app.parse_args(arguments, exit_on_error=False, print_error=False)
            assert command.__name__ == arguments[0]


@pytest.mark.parametrize("page", [p for p in PAGES if "<!-- run -->" in p.read_text()], ids=name_of)
@pytest.mark.usefixtures("brief_search", "brief_training")
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEQAUDIT_CACHE", str(tmp_path / "cache"))
    names = {}
    for mark, language, block in BLOCK.findall(page.read_text()):
        if mark.startswith("file: "):
            Path(mark.removeprefix("file: ")).write_text(block)
        elif mark and language == "python":
            exec(block, names)
        elif mark:
            for arguments, expected in command_lines(block):
                status, complaint = main(arguments), capsys.readouterr().err
                if status == 2 and re.search(r"hf:\S+ cannot be loaded", complaint):
                    pytest.skip("needs a download")
                assert status == expected, (arguments, complaint)


def test_the_site_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "-d", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    commands = (tmp_path / "reference" / "commands" / "index.html").read_text()
    assert not [name for name in command_names() if f'id="{name}"' not in commands]
    assert "--max-faults" in commands and "first_clear_failure" in commands
    schema = json.loads((tmp_path / "reference" / "schemas" / "check.json").read_text())
    assert schema == seqaudit.CheckResult.json_schema()
    python = (tmp_path / "reference" / "python" / "index.html").read_text()
    others = set(seqaudit.__all__) - set(command_names())
    undocumented = [name for name in others if f'id="seqaudit.{name}"' not in python]
    assert all(name.endswith("Result") for name in undocumented)


def test_the_links_of_the_readme_lead_somewhere():
    links = re.findall(r"\]\(([^)#]+)", PAGES[0].read_text())
    assert links and not [link for link in links if not (ROOT / link).exists()]


def test_the_command_of_the_contributing_page_is_one_folder_and_one_line(tmp_path):
    package = shutil.copytree(Path(seqaudit.__file__).parent, tmp_path / "seqaudit")
    (folder := package / "commands" / "symbols").mkdir()
    (folder / "__init__.py").touch()
    for mark, _, block in BLOCK.findall((ROOT / "docs" / "contributing.md").read_text()):
        if mark == "file: line.pyi":
            with (package / "__init__.pyi").open("a") as names:
                names.write(block)
        elif mark:
            (folder / mark.removeprefix("file: ")).write_text(block)
    for line in ("symbols tomita1 --out counted", "report counted"):
        command = [sys.executable, "-m", "seqaudit", *line.split()]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
    [page] = tmp_path.glob("seqaudit-results/*/report.html")
    assert "The model has 2 symbols." in page.read_text()
