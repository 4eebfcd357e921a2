"""What holds for the result of every command, and for the options of every command."""

import json
import pickle
from dataclasses import MISSING, fields
from pathlib import Path

import jsonschema
import pydantic
import pytest

import seqaudit
from seqaudit.commands.base.catalogue import command_names, options_of
from seqaudit.commands.report.stored import read_figures, read_result, typed_result

STORED = sorted(path.parent for path in (Path(__file__).parent / "stored").glob("*/*/result.json"))


def lost_from(now, then, place=""):
    """The places at which `now` lacks or changes something of `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        missing = [f"{place}.{key}" for key in then if key not in now]
        kept = [key for key in then if key in now]
        return missing + [
            x for key in kept for x in lost_from(now[key], then[key], f"{place}.{key}")
        ]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [x for pair in zip(now, then, strict=True) for x in lost_from(*pair, f"{place}[]")]
    return [] if now == then else [place]


@pytest.fixture(params=STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def stored(request):
    content = read_result(request.param)
    return typed_result(content, read_figures(request.param)), content


def test_a_stored_result_loses_no_field(stored):
    result, content = stored
    assert lost_from(result.to_dict(), content) == []


def test_a_result_fits_its_schema(stored):
    result, _ = stored
    jsonschema.validate(json.loads("".join(result.json_content())), result.json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(result.to_dict() | {"run": 1}, result.json_schema())


def test_a_result_is_a_frozen_value_that_pickles(stored):
    result, _ = stored
    again = pickle.loads(pickle.dumps(result))
    assert (again, again.conclusion) == (result, result.conclusion)
    assert len(again.to_frame()) == len(list(result.table()))
    with pytest.raises(pydantic.ValidationError, match="frozen"):
        result.command = "other"


@pytest.mark.parametrize("name", command_names())
def test_a_misspelt_option_and_a_wrong_type_are_refused(name):
    declared = fields(options_of(name))
    given = {each.name: "x" for each in declared if each.default is MISSING}
    with pytest.raises(seqaudit.InputError, match="no option named 'sead'"):
        getattr(seqaudit, name)(**given, sead=1)
    if "seed" in [each.name for each in declared]:
        with pytest.raises(seqaudit.InputError, match="--seed is 'one'"):
            getattr(seqaudit, name)(**given, seed="one")
