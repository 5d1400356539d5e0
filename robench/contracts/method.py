"""What all methods share: typed parameters."""

from types import UnionType
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from robench.data.dataset import Dataset

Share = Annotated[float, Field(ge=0, le=1)]


def _parts(annotation: Any) -> set[Any]:
    """The types in a union."""
    if get_origin(annotation) is Annotated:
        return _parts(get_args(annotation)[0])
    is_union = get_origin(annotation) in (Union, UnionType)
    return set().union(*map(_parts, get_args(annotation))) if is_union else {annotation}


class Parameters(BaseModel):
    """Frozen settings that refuse unknown keys. The text under a field becomes its description."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_flag_for_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool):
            allowed = _parts(cls.model_fields[str(info.field_name)].annotation)
            if allowed & {int, float} and bool not in allowed:
                raise ValueError("expected a number")
        return value


class Method(Parameters):
    """A method is its parameters, as fields, and its algorithm. The docstring holds the citation.

    A field of type ``Path`` is relative to the suite file, and the file's content is part of every result's key.
    """

    needs_ratings: ClassVar[bool] = False
    """If true, the method is skipped on a log that has no ratings."""
    needs_order: ClassVar[bool] = False
    """If true, the method is skipped on a log that has neither times nor an order."""
    needs_labels: ClassVar[bool] = False
    """If true, reports mark it as relying on users who are known to be fake."""

    code_version: ClassVar[str]
    """Set this to have results stored and reused, and change it whenever the code or anything that it reads changes.

    Without it a plugin's cells are computed in every run. A subclass does not inherit it.
    """

    def check(self, dataset: Dataset) -> None:
        """Raise ``InputError`` if the parameters are impossible on this data. It runs before any work."""

    def overrides(self, base: type, *members: str) -> bool:
        """Whether a subclass has replaced any of these, so that a shortcut written for ``base`` no longer holds."""
        return any(getattr(type(self), member) is not getattr(base, member) for member in members)
