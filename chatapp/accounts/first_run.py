"""The first agent, as the first run's page asks for it."""

import json
import re
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from agents.connectors.local import TEXT_MODEL, Local
from agents.registry import connectors
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent, Backend
from chatapp.catalog.offers import first_error, offered_by, presets

_PRESETS = {
    name: (use, values)
    for name, (use, values) in presets().items()
    if not (connectors[use].is_remote or connectors[use].extra)
}
_ADDRESSES = {name: {"base_url": values.get("base_url")} for name, (_use, values) in _PRESETS.items()}


class FirstAgentForm(forms.Form):
    """The built-in model, or a backend of one's own with one of its models. All other settings are a preset's."""

    source = forms.ChoiceField(choices=[("built-in", ""), ("own", "")])
    preset = forms.ChoiceField(
        label=_("Preset"),
        required=False,
        choices=[("", _("Other")), *((name, name) for name in _PRESETS)],
        widget=forms.Select({"data-presets": json.dumps(_ADDRESSES)}),
        help_text=_("Other is any server that speaks OpenAI's Chat Completions API."),
    )
    base_url = forms.CharField(
        label=_("Base URL"),
        required=False,
        help_text=_("For Azure, the resource's endpoint: https://NAME.openai.azure.com."),
        widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "off"}),
    )
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        # Whoever mistypes a password should not have to fetch their key again.
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("A server of your own may need none."),
    )
    model = forms.CharField(
        label=_("Model"),
        max_length=200,
        required=False,
        help_text=_("For Azure, the name of a deployment."),
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    vision = forms.BooleanField(label=_("This model can see images"), required=False, initial=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["source"] = "built-in" if Local.is_installed() else "own"
        self.backend = Backend()
        self.essentials = [self[name] for name in ("preset", "base_url", "api_key")]

    def clean(self) -> None:
        if self.cleaned_data.get("source") != "own":
            self.backend.configure("local", {})
            return
        use, settings = _PRESETS.get(self.cleaned_data.get("preset", ""), ("openai-chat", {}))
        typed = {name: value for name in ("base_url", "api_key") if (value := self.cleaned_data.get(name))}
        try:
            self.backend.configure(use, {**settings, **typed})
        except SettingError as error:
            self.add_error(error.key if error.key in self.fields else None, error.problem)

    def test(self) -> dict[str, Any]:
        return first_error(self) or offered_by(self.backend)

    def is_valid(self) -> bool:
        """A test needs no model, so it is required only here."""
        if super().is_valid() and self.cleaned_data["source"] == "own" and not self.cleaned_data["model"]:
            self.add_error("model", _("List the models and pick one, or type its name."))
        return not self.errors

    def create(self) -> Agent:
        if self.cleaned_data["source"] == "own":
            slug, model = slugify(self.cleaned_data["preset"]) or "main", self.cleaned_data["model"]
            values = {"name": model[:100], "model": model, "vision": self.cleaned_data["vision"]}
        else:
            slug = "built-in"
            values = {"name": str(_("Built-in model")), "model": TEXT_MODEL, "vision": True, "context_tokens": 4096}
        self.backend.slug = slug if not Backend.objects.filter(slug=slug).exists() else f"{slug}-2"
        self.backend.save()
        # The API and the usage tables go by the slug, so it is made from the name that the chat shows.
        slug = slugify(re.sub(r"[./:]", "-", str(values["name"])))[:50] or "assistant"
        return Agent.objects.create(slug=slug, backend=self.backend, **values)
