"""A component's settings as form fields."""

from typing import Any

from django import forms
from msgspec import inspect

from agents.components import Setting


def field_for(setting: Setting) -> forms.Field:
    """No field is required here: a form holds every component's, and the chosen component validates its own."""
    common: dict[str, Any] = {
        "label": setting.title,
        "help_text": setting.description,
        "initial": setting.default,
        "required": False,
    }
    match setting.type:
        case _ if setting.secret:
            return forms.CharField(widget=forms.PasswordInput({"autocomplete": "new-password"}), **common)
        case inspect.StrType():
            return forms.CharField(widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "off"}), **common)
        case inspect.BoolType():
            return forms.BooleanField(**common)
        case inspect.IntType(ge=least, le=most):
            return forms.IntegerField(min_value=least, max_value=most, **common)
        case inspect.FloatType(ge=least, le=most):
            return forms.FloatField(min_value=least, max_value=most, **common)
        case inspect.LiteralType(values=values):
            by_text = {str(value): value for value in values}
            return forms.TypedChoiceField(choices=[(t, t) for t in by_text], coerce=by_text.__getitem__, **common)
    raise TypeError(f"The setting {setting.name} must be a str, bool, int, float or Literal.")
