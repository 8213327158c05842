"""JSON schemas, inlined and plain enough for every client."""

from typing import Any

from pydantic import TypeAdapter

Schema = dict[str, Any]

_NOISE = ("title", "default", "$defs")
# Limits are named when they are passed. Listing them would cost every agent context.
_BOUNDS = ("maxLength", "maxItems", "minimum", "exclusiveMaximum")


def input_schema(model: type) -> Schema:
    """With no `$ref`, and no null branches: an optional field is simply not required."""
    schema = TypeAdapter(model).json_schema()
    return _inlined(schema, schema.get("$defs", {}), for_input=True)


def output_schema(shape: type) -> Schema:
    schema = TypeAdapter(shape).json_schema(mode="serialization")
    return _inlined(schema, schema.get("$defs", {}), for_input=False)


def without_trailing_slashes(endpoints: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """For OpenAPI, which would show each optional slash."""
    return [(path.rstrip("/"), *rest) for path, *rest in endpoints]


def _inlined(schema: Schema, definitions: Schema, *, for_input: bool) -> Schema:
    def inline(part: Schema) -> Schema:
        return _inlined(part, definitions, for_input=for_input)

    schema = {key: value for key, value in schema.items() if key not in _NOISE + _BOUNDS}
    if "$ref" in schema:
        return {**inline(definitions[schema.pop("$ref").rpartition("/")[2]]), **schema}
    if "anyOf" in schema:
        if for_input:
            [kind] = [choice for choice in schema.pop("anyOf") if choice.get("type") != "null"]
            return {**inline(kind), **schema}
        schema["anyOf"] = [inline(choice) for choice in schema["anyOf"]]
    if "items" in schema:
        schema["items"] = inline(schema["items"])
    if "properties" in schema:
        schema.pop("description", None)  # a class's docstring is for this code's readers
        listed = schema["properties"].items()
        schema["properties"] = {name: inline(field) for name, field in listed if not field.get("hidden")}
    return schema
