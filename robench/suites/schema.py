"""Describing parameters: as text for people, and as a JSON schema for editors."""

import inspect
import json
from typing import Any

from pydantic import BaseModel
from tabulate import tabulate

from robench import registry
from robench.suites.suite import SETTINGS, Heading

Schema = dict[str, Any]
LOCAL_FILE = {"type": "string", "pattern": r"\.py:\w+$", "description": "A class in a local file"}


def manual_of(offer: registry.Offer) -> str:
    model = offer.load()
    rows = parameters_of(model)
    table = "It has no parameters."
    if rows:
        table = tabulate(rows, ("parameter", "default", "meaning"), maxcolwidths=[None, 24, 76], disable_numparse=True)
    title = f"{offer.entry.name} ({offer.kind}, from {offer.plugin}): {offer.entry.summary}"
    return "\n\n".join(filter(None, [title, inspect.cleandoc(model.__doc__ or ""), table]))


def parameters_of(model: type[BaseModel]) -> list[tuple[str, str, str]]:
    """Each one's name, default and meaning."""
    return [
        (key, "required" if field.is_required() else json.dumps(field.default, default=str), _description(model, key))
        for key, field in model.model_fields.items()
    ]


def suite_schema() -> Schema:
    definitions: Schema = {}
    properties = Heading.model_json_schema()["properties"]
    properties["seeds"] = _one_or_many(properties["seeds"]["items"]) | {"description": _description(Heading, "seeds")}
    for key, model in SETTINGS.items():
        properties[key] = _parameters(model, definitions)
    for kind in registry.CONTRACTS:
        forms: list[Schema] = [LOCAL_FILE, {"type": "object", "properties": {"name": LOCAL_FILE}, "required": ["name"]}]
        for offer in registry.catalogue().offers:
            if offer.kind == kind:
                forms += _forms(offer, definitions)
        properties[f"{kind}s"] = _one_or_many({"$ref": f"#/$defs/{kind}"})
        definitions[kind] = {"anyOf": forms}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "robench suite",
        "type": "object",
        "properties": properties,
        "required": ["datasets"],
        "anyOf": [{"required": ["recommenders"]}, {"required": ["detectors"]}],
        "additionalProperties": False,
        "$defs": definitions,
    }


def _forms(offer: registry.Offer, definitions: Schema) -> list[Schema]:
    """A method is a name, or a mapping with that name."""
    name = {"const": offer.entry.name, "description": offer.entry.summary}
    try:
        mapping = _parameters(offer.load(), definitions)
    except registry.BrokenPlugin:
        return [name]
    mapping["properties"] |= {"name": name, "label": {"type": "string", "description": "Its name in the results"}}
    if offer.kind in ("recommender", "defense"):
        mapping["properties"]["tune"] = {"type": "object", "description": "Candidates for its parameters"}
    mapping["required"].append("name")
    return [name, mapping]


def _parameters(model: type[BaseModel], definitions: Schema) -> Schema:
    schema = model.model_json_schema()
    definitions.update(schema.get("$defs", {}))
    properties = {}
    for key, value in schema["properties"].items():
        values = {"type": "array", "items": value}
        swept = {"type": "object", "properties": {"sweep": values}, "required": ["sweep"]}
        properties[key] = {"anyOf": [value, values, swept], "description": _description(model, key)}
    required = schema.get("required", [])
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _one_or_many(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def _description(model: type[BaseModel], key: str) -> str:
    """A field that only changes an inherited default keeps the inherited description."""
    fields = (ancestor.model_fields.get(key) for ancestor in model.__mro__ if issubclass(ancestor, BaseModel))
    return next((" ".join(field.description.split()) for field in fields if field and field.description), "")
