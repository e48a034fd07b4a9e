from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from chatapp.accounts.models.keys import MAX_KEYS, ApiKey


class NewUserForm(forms.ModelForm):  # type: ignore[type-arg]
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        validators=[password_validation.validate_password],
        help_text=_("At least 8 characters."),
    )

    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": ""}
        widgets = {"username": forms.TextInput({"autofocus": True})}

    def clean_username(self) -> str:
        """Signing in ignores case, and takes an address in place of a name."""
        name = str(self.cleaned_data["username"])
        if User.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)).exists():
            raise forms.ValidationError(_("That username is taken."))
        return name

    def create(self, **fields: Any) -> User:
        return User.objects.create_user(**self.cleaned_data, **fields)


class ApiKeyForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = ApiKey
        fields = ["name"]

    def clean(self) -> None:
        if self.instance.owner.api_keys.count() >= MAX_KEYS:
            raise forms.ValidationError(_("You can have up to %(count)d keys. Revoke one first.") % {"count": MAX_KEYS})
