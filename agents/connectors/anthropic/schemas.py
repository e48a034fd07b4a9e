"""The part of a JSON Schema that the Messages API can hold a reply to. The whole of it is checked afterwards."""

from typing import Any

_PLAIN = ("type", "enum", "const", "required", "title", "description", "$ref")
_NAMED = ("properties", "$defs", "definitions")
_LISTED = {"anyOf": "anyOf", "oneOf": "anyOf", "allOf": "allOf"}


def enforceable(schema: Any) -> Any:
    """Without bounds and the like, which the API refuses, and with no object open to further properties."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: schema[key] for key in _PLAIN if key in schema}
    kept |= {key: {name: enforceable(it) for name, it in schema[key].items()} for key in _NAMED if key in schema}
    kept |= {_LISTED[key]: [enforceable(it) for it in schema[key]] for key in _LISTED if key in schema}
    if "items" in schema:
        kept["items"] = enforceable(schema["items"])
    # Closing a mapping would leave it empty. Left open, it is refused, and the reply goes unconstrained.
    return kept | {"additionalProperties": False} if "properties" in schema else kept
