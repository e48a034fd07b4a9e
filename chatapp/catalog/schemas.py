"""An agent's output schema, as an admin has typed it."""

import json

from django.core.exceptions import ValidationError

from agents import Output

MAX_LENGTH = 100_000


def output(text: str) -> Output:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"This is longer than {MAX_LENGTH:,} characters.")
    try:
        schema = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"This is not JSON: {error}.") from None
    # An example of the answer, or a vendor's wrapper around a schema, is a valid schema that anything fits.
    if not isinstance(schema, dict) or not schema.keys() & {
        "type",
        "properties",
        "enum",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
    }:
        raise ValueError('A schema says what it describes, as in {"type": "object", "properties": {…}}.')
    return Output.of_schema(schema)


def validate(text: str) -> None:
    try:
        if text.strip():
            output(text)
    except ValueError as error:
        raise ValidationError(str(error)) from None
    except RecursionError:
        raise ValidationError("This is nested too deeply.") from None
