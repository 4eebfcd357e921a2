"""Every function, argument, command and flag of a release keeps working."""

import json
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RELEASES = sorted((ROOT / "tests" / "stored" / "interfaces").glob("*.json"))


@pytest.fixture(scope="module")
def today():
    return runpy.run_path(str(ROOT / "scripts" / "store_interface.py"))["interface"]()


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_every_name_is_still_public(released, today):
    assert len(released["names"]) > 20 and set(released["names"]) <= set(today["names"])


def test_every_function_takes_its_arguments_in_the_same_places(released, today):
    for name, old in released["functions"].items():
        new = today["functions"][name]
        assert new["positional"][: len(old["positional"])] == old["positional"], name
        assert old["defaults"].keys() <= new["defaults"].keys(), name
        # A required argument may become optional, since every call of old still gives it.
        optional = {key: value for key, value in old["defaults"].items() if value != "required"}
        assert optional.items() <= new["defaults"].items(), name
        added = new["defaults"].keys() - old["defaults"].keys()
        assert "required" not in map(new["defaults"].get, added), name


def test_every_command_takes_its_flags(released, today):
    for name, old in released["commands"].items():
        new = today["commands"][name]
        assert new["arguments"] == old["arguments"], name
        assert old["flags"].items() <= new["flags"].items(), name
