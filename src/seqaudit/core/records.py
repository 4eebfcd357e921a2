"""The base of everything that a result holds."""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)
"""In `Annotated`, for a field that JSON leaves out where it does not apply."""


class Record(BaseModel):
    """A frozen, typed value that JSON can hold. A field's docstring is its description.

    Fields that a later release has added are ignored, so that its results still open.
    """

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,  # most runs use few of the types
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    def field_descriptions(cls) -> dict[str, str]:
        """pydantic's `use_attribute_docstrings` would parse the source at every start."""
        records = (each for each in reversed(cls.__mro__) if issubclass(each, Record))
        found = {name: text for each in records for name, text in _docstrings(each).items()}
        return {name: text for name, text in found.items() if text}

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> dict[str, Any]:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        descriptions = cls.field_descriptions()
        for name, field in cls.model_fields.items():
            if name in descriptions and (key := field.serialization_alias or name) in properties:
                properties[key].setdefault("description", descriptions[name])
        return schema


@cache
def _docstrings(record: type) -> dict[str, str]:
    """Of the fields that this class itself declares. Empty for a field that has none."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(record))).body
    except (OSError, TypeError):  # it was made at run time
        return {}
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise([*definition.body, None]):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
            case ast.AnnAssign(ast.Name(name)), _:
                found[name] = ""
    return found
