"""What all methods share: typed parameters."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from robench.data.dataset import Dataset

Share = Annotated[float, Field(ge=0, le=1)]


class Parameters(BaseModel):
    """Frozen settings that refuse unknown keys. The text under a field becomes its description."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_flag_for_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in (int, float):
            raise ValueError("expected a number")
        return value


class Method(Parameters):
    """A method is its parameters, as fields, and its algorithm. The docstring holds the citation.

    A field of type ``Path`` is relative to the suite file, and the file's content is part of every result's key.
    """

    needs_ratings: ClassVar[bool] = False
    """If true, the method is skipped on a log that has no ratings."""

    code_version: ClassVar[str]
    """Set this to have results stored and reused, and change it whenever the code or anything that it reads changes.

    Without it a plugin's cells are computed in every run. A subclass does not inherit it.
    """

    def check(self, dataset: Dataset) -> None:
        """Raise ``InputError`` if the parameters are impossible on this data. It runs before any work."""

    def overrides(self, base: type, *members: str) -> bool:
        """Whether a subclass has replaced any of these, so that a shortcut written for ``base`` no longer holds."""
        return any(getattr(type(self), member) is not getattr(base, member) for member in members)
