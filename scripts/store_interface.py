"""Write down a release's functions and flags, for later releases to be held to.

python scripts/store_interface.py > tests/stored/interfaces/COMMIT.json
"""

import dataclasses
import inspect
import json

import seqaudit
from seqaudit.cli.flags import build_app
from seqaudit.commands.base.catalogue import command_names
from seqaudit.commands.base.model_options import ModelOptions


def parameters_of(function):
    """The default of each, by name, and the names that may be given by position."""
    defaults, positional = {}, []
    for name, each in inspect.signature(function).parameters.items():
        if each.kind == each.VAR_KEYWORD:
            # Further keywords are always the options of a model, passed on to a command.
            defaults |= {option.name: "None" for option in dataclasses.fields(ModelOptions)}
            continue
        defaults[name] = "required" if each.default is each.empty else repr(each.default)
        if each.kind != each.KEYWORD_ONLY:
            positional.append(name)
    return {"positional": positional, "defaults": defaults}


def flags_of(command):
    """For each flag how many values it takes, `many` for a list, and for each argument its name."""
    flags, arguments = {}, []
    for each in command.assemble_argument_collection():
        count, takes_all = each.token_count()
        if each.field_info.is_positional_only:
            arguments.append(each.field_info.name)
        elif not each.children:
            names = [name for name in each.names if name.startswith("--")]
            flags |= dict.fromkeys(names, "many" if takes_all else count)
    return {"arguments": arguments, "flags": flags}


def interface():
    app = build_app(command_names())
    public = {name: getattr(seqaudit, name) for name in seqaudit.__all__}
    return {
        "names": sorted(public),
        "functions": {k: parameters_of(v) for k, v in public.items() if inspect.isfunction(v)},
        "commands": {name: flags_of(app[name]) for name in app if not name.startswith("-")},
    }


if __name__ == "__main__":
    print(json.dumps(interface()))
