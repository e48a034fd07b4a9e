"""Checks JSON against a JSON Schema. `jsonschema` is slow to import, so this module is loaded only where needed."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012


def checker(schema: dict[str, Any]) -> Callable[[str], Any]:
    """A function from JSON text to its value. Both raise `ValueError` with the place of the fault."""
    try:
        kind = validator_for(schema, default=Draft202012Validator)
        kind.check_schema(schema)
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
    except SchemaError as error:
        raise ValueError(f"This is not a JSON Schema: {error.message} - at `{error.json_path}`") from None
    except Unresolvable:
        raise ValueError(f"The schema refers to {reference}, which is not inside it.") from None
    except AttributeError, TypeError, OverflowError:  # The library trusts these to be well formed.
        raise ValueError("This is not a JSON Schema: a $schema, an $id, a $ref or a pattern is malformed.") from None
    # The default registry would fetch a `$ref` from the web.
    validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)

    def check(text: str) -> Any:
        value = msgspec.json.decode(text)
        try:
            fault = best_match(validator.iter_errors(value))
        except Unresolvable, AttributeError, TypeError:
            raise ValueError("A reference in the schema leads to no schema.") from None
        if fault:
            raise ValueError(f"At `{fault.json_path}`: {fault.message}")
        return value

    return check


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
        yield reference
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(child)
