"""`file.py:name` runs with its own neighbours, as they are now."""

import sys

import pytest

from seqaudit.models.formats.python_neighbours import neighbours_of
from seqaudit.models.formats.python_source import import_object


def project(folder, line, value):
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    (folder / "main.py").write_text(f"import json\ndef answer():\n    {line}\n    return VALUE")
    (folder / "beside.py").write_text("from parts.inner import VALUE")
    (folder / "parts" / "inner.py").write_text("from .deep import VALUE")
    (folder / "parts" / "deep.py").write_text(f"VALUE = {value}")
    (folder / "unused.py").touch()
    return folder / "main.py"


@pytest.mark.parametrize(
    "line",
    [
        "from beside import VALUE",
        "from .beside import VALUE",
        "VALUE = __import__('beside').VALUE",
    ],
)
def test_neighbours_are_neither_stale_nor_those_of_another_folder(tmp_path, monkeypatch, line):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for folder, value in [("a", 1), ("a", 2), ("b", 3), ("a", 2), ("b", 4)]:
        assert import_object(project(tmp_path / folder, line, value), "answer")() == value


def test_an_unchanged_neighbour_and_an_installed_namesake_are_imported_once(tmp_path):
    file, json = project(tmp_path, "from beside import VALUE", "object()"), sys.modules["json"]
    (tmp_path / "json.py").touch()
    assert import_object(file, "answer")() is import_object(file, "answer")()
    (tmp_path / "json.py").write_text("edited = True")
    assert import_object(file, "json") is json


def test_only_what_is_imported_is_a_neighbour(tmp_path):
    found = neighbours_of(project(tmp_path, "import beside", 1))
    assert [each.name for each in found] == ["beside.py", "deep.py", "inner.py"]
