"""The base of everything that a result holds."""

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
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )
