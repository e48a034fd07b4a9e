"""A component's settings as form fields."""

from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _
from msgspec import inspect

from agents.setting import Setting
from chatapp.catalog.configured import Configured


class LinesField(forms.Field):
    widget = forms.Textarea({"rows": 3, "spellcheck": "false", "autocapitalize": "off"})

    def prepare_value(self, value: str | Sequence[str] | None) -> str:
        return value if isinstance(value, str) else "\n".join(value or ())

    def to_python(self, value: str | None) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


def field_for(setting: Setting, model: type[Configured]) -> forms.Field:
    """No field is required here: a form holds every component's, and the chosen component validates its own."""
    common: dict[str, Any] = {
        "label": _(setting.title),
        "help_text": _(setting.description),
        "initial": setting.default,
        "required": False,
    }
    kind = setting.type
    optional = isinstance(kind, inspect.UnionType) and len(kind.types) == 2 and kind.includes_none
    if optional:
        kind = next(member for member in cast("inspect.UnionType", kind).types if member != inspect.NoneType())
    match kind:
        case _ if setting.refers:
            return forms.ModelChoiceField(model.referable(setting.refers), to_field_name="slug", **common)
        case _ if setting.secret:
            # Only what was just typed is rendered, after a failed save. A stored secret never reaches a form.
            widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)
            return forms.CharField(widget=widget, **common)
        case inspect.StrType() if names := setting.choices:
            return forms.ChoiceField(choices=lambda: [("", _("None")), *((name, name) for name in names())], **common)
        case inspect.StrType():
            return forms.CharField(widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "off"}), **common)
        case inspect.BoolType():
            return (forms.NullBooleanField if optional else forms.BooleanField)(**common)
        case inspect.IntType(ge=least, le=most):
            return forms.IntegerField(min_value=least, max_value=most, **common)
        case inspect.FloatType(ge=least, le=most):
            return forms.FloatField(min_value=least, max_value=most, **common)
        case inspect.VarTupleType(inspect.StrType()):
            return LinesField(**common)
        case inspect.LiteralType(values=values):
            by_text = {str(value): value for value in values}
            choices = [(text, text) for text in [""] * optional + list(by_text)]
            return forms.TypedChoiceField(choices=choices, coerce=lambda choice: by_text[str(choice)], **common)
    raise TypeError(
        f"The setting {setting.name} must be a str, bool, int, float, Literal, Lines, or a reference such as Backend."
    )
