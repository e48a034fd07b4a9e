from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.utils.text import slugify

from agents.connectors.local import TEXT_MODEL, Local
from chatapp.catalog.forms import BackendForm
from chatapp.catalog.models import Agent, Backend


class FirstAdminForm(forms.ModelForm):  # type: ignore[type-arg]
    password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        validators=[password_validation.validate_password],
        help_text="At least 8 characters.",
    )

    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": ""}
        widgets = {"username": forms.TextInput({"autofocus": True})}

    def create(self) -> User:
        return User.objects.create_superuser(self.cleaned_data["username"], "", self.cleaned_data["password"])


class FirstAgentForm(BackendForm):
    """The built-in model, or a backend of one's own with one of its models."""

    source = forms.ChoiceField(choices=[("built-in", ""), ("own", "")])
    model = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"autocomplete": "off"}))
    vision = forms.BooleanField(label="This model can see images", required=False, initial=True)

    class Meta(BackendForm.Meta):
        fields: list[str] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(use="openai-chat", source="built-in" if Local.is_installed() else "own")
        # Nothing is stored yet, and whoever mistypes a password should not have to fetch their key again.
        self.fields["openai-chat-api_key"].widget.render_value = True
        self.essentials = [self[name] for name in ("preset", "openai-chat-base_url", "openai-chat-api_key")]
        self.others = [self["use"], self["openai-chat-token_limit_field"]]

    def clean(self) -> None:
        if self.cleaned_data.get("source") == "own":
            super().clean()
        else:
            self.instance.configure("local", {})

    def is_valid(self) -> bool:
        """A test needs no model, so it is required only here."""
        if super().is_valid() and self.cleaned_data["source"] == "own" and not self.cleaned_data["model"]:
            self.add_error("model", "List the models and pick one, or type its name.")
        return not self.errors

    def create(self) -> Agent:
        if self.cleaned_data["source"] == "own":
            slug, model = slugify(self.cleaned_data["preset"]) or "main", self.cleaned_data["model"]
            values = {"name": model[:100], "model": model, "vision": self.cleaned_data["vision"]}
        else:
            slug = "built-in"
            values = {"name": "Built-in model", "model": TEXT_MODEL, "vision": True, "context_tokens": 4096}
        self.instance.slug = slug if not Backend.objects.filter(slug=slug).exists() else f"{slug}-2"
        self.instance.save()
        return Agent.objects.create(slug="assistant", backend=self.instance, **values)
