"""The hook by which mkdocs makes the manual's reference, and the JSON Schemas, from the code."""

import inspect
import json
from dataclasses import fields

from mkdocs.structure.files import File

from seqaudit.commands.base.catalogue import command_names, options_of, result_names, result_type_of
from seqaudit.commands.base.declaring import default_of, flag_of, in_order
from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.result import Result
from seqaudit.core.options import flag

MARK = "<!-- generated -->"


def on_files(files, config):
    for name in result_names():
        schema = json.dumps(result_type_of(name).json_schema(), indent=1)
        files.append(File.generated(config, f"reference/schemas/{name}.json", content=schema))
    return files


def on_page_markdown(markdown, **_):
    return markdown.replace(MARK, reference()) if MARK in markdown else markdown


def reference():
    parts = ["## Model options", inspect.cleandoc(ModelOptions.__doc__)]
    parts.append(options_table(fields(ModelOptions)))
    shared = Result.json_schema()
    parts += ["## Fields of every result", *fields_tables(shared)]
    for name in command_names():
        options = options_of(name)
        parts += [f"## {name}", inspect.cleandoc(options.__doc__)]
        own = in_order(options)
        if issubclass(options, ModelOptions):
            own = [each for each in own if each not in fields(ModelOptions)]
            parts.append("It also takes the [model options](#model-options).")
        result = result_type_of(name)
        parts.append(options_table(own))
        parts.append(f"It gives a `{result.__name__}` ([JSON Schema](schemas/{name}.json)).")
        parts += fields_tables(result.json_schema(), shared)
    return "\n\n".join(parts)


def options_table(options):
    rows = []
    for option in options:
        about, default = flag_of(option), default_of(option)
        names = {
            "flag": f"`{flag(option.name)}`",
            "argument": f"`{option.name.upper()}`",
            "either": f"`{option.name.upper()}` or `{flag(option.name)}`",
            "python": f"`{option.name}` (Python only)",
        }
        shown = "" if default is None else f"`{default}`"
        if default is inspect.Parameter.empty:
            shown = "required"
        rows.append([names[about.place], shown, about.help])
    return table(["Option", "Default", "Meaning"], rows)


def fields_tables(schema, shown=None):
    """The result's own fields, and then those of each of its parts, unless `shown` has them."""
    shown = shown or {"properties": {}, "$defs": {}}
    if "anyOf" in schema:
        yield f"That is a {type_name(schema)}."
    else:
        own = {k: v for k, v in schema["properties"].items() if k not in shown["properties"]}
        yield fields_table(own)
    for name, part in schema.get("$defs", {}).items():
        if "properties" in part and name not in shown["$defs"]:
            yield f"**{name}.** {part.get('description', '')}"
            yield fields_table(part["properties"])


def fields_table(properties):
    rows = [
        [f"`{name}`", type_name(about), about.get("description", "")]
        for name, about in properties.items()
    ]
    return table(["Field", "Type", "Meaning"], rows)


def type_name(schema):
    if not isinstance(schema, dict):
        return "anything"
    if "$ref" in schema:
        return schema["$ref"].rsplit("/", 1)[-1]
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(type_name, members))
    if values := schema.get("enum"):
        return ", ".join(f"`{value}`" for value in values)
    if "items" in schema:
        return f"list of {type_name(schema['items'])}"
    if "additionalProperties" in schema:
        return f"{type_name(schema['additionalProperties'])} by name"
    return schema.get("type", "anything")


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(' '.join(x.split()) for x in line)} |" for line in lines)
