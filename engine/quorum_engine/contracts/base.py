"""Base classes of the pydantic shapes."""

from pydantic import BaseModel, ConfigDict


class Shape(BaseModel):
    """Something quorum wrote: keys from other versions are ignored."""

    model_config = ConfigDict(defer_build=True, frozen=True, validate_by_name=True, serialize_by_alias=True)


class Authored(Shape):
    """Something a person wrote: an unknown key is a typo."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
