"""A parameter that is itself a method."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import CoreSchema, core_schema

from robench import registry
from robench.contracts.method import Method


@dataclass(frozen=True)
class ByName:
    """``Annotated[Detector, ByName("detector")]`` takes a method, its name, or a mapping of ``name`` and parameters.

    A mapping without a name gives parameters to ``usual``.
    """

    kind: str
    usual: str | None = None

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            self._method, serialization=core_schema.plain_serializer_function_ser_schema(_spelled_out)
        )

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return {"type": ["string", "object"]}

    def _method(self, given: object) -> Method:
        if isinstance(given, Method):
            registry.checked_class(self.kind, type(given))
            return given
        parameters = dict(given) if isinstance(given, Mapping) else {"name": given}
        if (name := parameters.pop("name", self.usual)) is None:
            raise ValueError(f"name the {self.kind}")
        model = registry.method_class(self.kind, name) if isinstance(name, str) else name
        return registry.checked_class(self.kind, model)(**parameters)


def _spelled_out(method: Method) -> dict[str, Any]:
    return {"name": registry.name_of(type(method))} | method.model_dump(mode="json", fallback=repr)
