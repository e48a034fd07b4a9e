"""An agent's output schema, as an admin has typed it."""

import json

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents import Output
from agents.nesting import shallow

MAX_LENGTH = 100_000

_DESCRIBING = {"type", "properties", "enum", "anyOf", "oneOf", "allOf", "$ref"}


def output(text: str) -> Output:
    if len(text) > MAX_LENGTH:
        raise ValueError(_("This is longer than %(count)s characters.") % {"count": f"{MAX_LENGTH:,}"})
    try:
        schema = json.loads(shallow(text))
    except json.JSONDecodeError as error:
        raise ValueError(_("This is not JSON: %(error)s.") % {"error": error}) from None
    # An example of the answer, or a vendor's wrapper around a schema, is a valid schema that anything fits.
    if not isinstance(schema, dict) or not schema.keys() & _DESCRIBING:
        example = '{"type": "object", "properties": {…}}'
        raise ValueError(_("A schema says what it describes, as in %(example)s.") % {"example": example})
    return Output.of_schema(schema)


def validate(text: str) -> None:
    try:
        if text.strip():
            output(text)
    except ValueError as error:
        raise ValidationError(str(error)) from None
    except RecursionError:
        raise ValidationError(_("This is nested too deeply.")) from None
