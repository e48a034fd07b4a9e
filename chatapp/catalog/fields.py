"""A component's settings as form fields."""

from collections.abc import Sequence
from typing import Any

from django import forms
from msgspec import inspect

from agents.components import Setting
from chatapp.catalog.configured import Configured


class LinesField(forms.Field):
    widget = forms.Textarea({"rows": 3, "spellcheck": "false", "autocapitalize": "off"})

    def prepare_value(self, value: str | Sequence[str] | None) -> str:
        return value if isinstance(value, str) else "\n".join(value or ())

    def to_python(self, value: str | None) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return list(initial or ()) != self.to_python(data)


def field_for(setting: Setting, model: type[Configured]) -> forms.Field:
    """No field is required here: a form holds every component's, and the chosen component validates its own."""
    common: dict[str, Any] = {
        "label": setting.title,
        "help_text": setting.description,
        "initial": setting.default,
        "required": False,
    }
    kind = setting.type
    if isinstance(kind, inspect.UnionType) and kind.includes_none and len(kind.types) == 2:
        kind = next(member for member in kind.types if not isinstance(member, inspect.NoneType))
    match kind:
        case _ if setting.refers:
            return forms.ModelChoiceField(model.referable(setting.refers), to_field_name="slug", **common)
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
        case inspect.VarTupleType(inspect.StrType()):
            return LinesField(**common)
        case inspect.LiteralType(values=values):
            by_text = {str(value): value for value in values}
            return forms.TypedChoiceField(choices=[(t, t) for t in by_text], coerce=by_text.__getitem__, **common)
    raise TypeError(f"The setting {setting.name} must be a str, bool, int, float, Literal or Lines.")
