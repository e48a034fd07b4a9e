from typing import Any

from allauth.account.forms import ReauthenticateForm
from django import forms
from django.utils.translation import gettext_lazy as _

from chatapp.personal import closing
from chatapp.personal.models import MAX_PROMPTS, Profile, Prompt


class TypedField(forms.CharField):
    """Text as it was typed, with its indentation, and without the carriage returns that browsers add."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.update(strip=False, widget=forms.Textarea({"dir": "auto", "rows": 6}))
        super().__init__(**kwargs)

    def to_python(self, value: Any) -> str:
        text = str(super().to_python(value)).replace("\r\n", "\n")
        return text if text.strip() else ""


class InstructionsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Profile
        fields = ["instructions"]
        field_classes = {"instructions": TypedField}
        help_texts = {"instructions": _("Every agent gets these with each of your messages, after its own.")}


class PromptForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Prompt
        fields = ["name", "text"]
        field_classes = {"text": TypedField}

    def clean_name(self) -> str:
        name = str(self.cleaned_data["name"]).removeprefix("/")
        others = Prompt.objects.filter(owner=self.instance.owner).exclude(pk=self.instance.pk)
        if not name:
            raise forms.ValidationError(_("A prompt needs a name."))
        if others.filter(name=name).exists():
            raise forms.ValidationError(_("You already have a prompt of that name."))
        if others.count() >= MAX_PROMPTS:
            raise forms.ValidationError(_("You can save up to %(count)d prompts."), params={"count": MAX_PROMPTS})
        return name


class CloseForm(ReauthenticateForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.user.has_usable_password():
            self.fields = {"username": forms.CharField(label=_("Type your username to confirm"))}

    def clean_username(self) -> None:
        if self.cleaned_data["username"].casefold() != self.user.get_username().casefold():
            raise forms.ValidationError(_("Your username is %(name)s.") % {"name": self.user})

    def clean(self) -> None:
        if closing.leaves_no_admin([self.user]):
            raise forms.ValidationError(_("You are this site’s only admin. Make someone else a superuser first."))
