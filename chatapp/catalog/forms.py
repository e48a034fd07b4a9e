import json
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib.auth.models import Group
from django.core.exceptions import ImproperlyConfigured
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents.registry import connectors
from chatapp.catalog.configured import Configured, SettingError
from chatapp.catalog.fields import field_for
from chatapp.catalog.models import Backend, McpServer, Middleware, Provider, SignIn, Tool
from chatapp.catalog.offers import first_error, offered_by, presets

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class ComponentForm(forms.ModelForm):  # type: ignore[type-arg]
    """A choice of component, and the settings of each as fields named `component-setting`.

    The page's script shows only those of the chosen one.
    """

    instance: Configured

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        use = self.instance.use
        if "position" in self.fields:  # After Back, a browser would restore it behind the page's script.
            self.fields["position"].widget.attrs["autocomplete"] = "off"
        self.initial.update({f"{use}-{name}": value for name, value in self.instance.shown_settings().items()})
        for name, secret in self.instance.stored_secrets(use).items():
            if field := self.fields.get(f"{use}-{name}"):
                source = _("Read from $%(env)s.") % secret if isinstance(secret, dict) else _("Stored.")
                field.widget.attrs["placeholder"] = format_lazy("{} {}", source, _("Leave blank to keep it."))

    def has_changed(self) -> bool:
        """A new row in which nothing was chosen is no row, wherever it was moved."""
        return super().has_changed() and not (self.empty_permitted and not self["use"].data)

    def clean(self) -> None:
        super().clean()
        use = self.cleaned_data.get("use")
        for name in list(self.errors):  # The fields of other components are out of sight.
            if name in self.fields and self.fields[name].widget.attrs.get("data-component", use) != use:
                del self.errors[name]
        if not use or any(name.startswith(f"{use}-") for name in self.errors):
            return
        given = {}
        for setting in self.instance.registry[use].settings():
            name = f"{use}-{setting.name}"
            # Emptying a text that has a default is a choice. Any other blank means the default, or the stored secret.
            emptied = (
                setting.default and isinstance(setting.default, str) and name in self.fields and self[name].data == ""
            )
            if use == self.instance.use and setting.name in self.instance.settings and name not in self.changed_data:
                given[setting.name] = self.instance.settings[setting.name]  # With the spaces that a field would strip.
            elif (value := self.cleaned_data.get(name)) not in (None, ""):
                given[setting.name] = value.slug if setting.refers else value
            elif emptied or self.cleaned_data.get(f"{name}-remove"):
                given[setting.name] = ""
        try:
            self.instance.configure(use, given)
        except SettingError as error:
            name = f"{use}-{error.key}"
            self.add_error(*((name, error.problem) if name in self.fields else (None, str(error))))

    def test(self) -> dict[str, Any]:
        """What the service offers as this form has it, saved or not, or why it could not be asked."""
        return first_error(self) or offered_by(self.instance)


def component_fields(model: type[Configured], label: StrOrPromise) -> type[ComponentForm]:
    """A base for the form of `model`, with the fields of all in its registry that the web may set up."""
    components = {use: component for use, component in model.registry.items() if not component.file_only}
    summaries = {use: (component.__doc__ or "").partition("\n\n")[0] for use, component in components.items()}
    fields: dict[str, forms.Field] = {
        "use": forms.ChoiceField(
            label=label,
            choices=[("", _("Choose…")), *((use, use) for use in summaries)],
            widget=forms.Select({"data-components": json.dumps(summaries), "autocomplete": "off"}),
        )
    }
    for use, component in components.items():
        own = {}
        for setting in (setting for setting in component.settings() if not setting.file_only):
            try:
                own[f"{use}-{setting.name}"] = field_for(setting, model)
            except TypeError as error:
                raise ImproperlyConfigured(f"{component.__module__}.{component.__name__}: {error}") from None
            if setting.secret:
                remove = format_lazy(_("Remove the stored {secret}"), secret=_(setting.title))
                own[f"{use}-{setting.name}-remove"] = forms.BooleanField(label=remove, required=False)
        for field in own.values():
            field.widget.attrs["data-component"] = use
        fields |= own
    return type(f"{model.__name__}Fields", (ComponentForm,), fields)


def _preset_field() -> forms.ChoiceField:
    """Picking a preset fills in the form: the connector, its defaults, and over those the service's own settings."""
    filled = {
        name: {"use": use, **{f"{use}-{s.name}": values.get(s.name, s.default) for s in connectors[use].settings()}}
        for name, (use, values) in presets().items()
    }
    return forms.ChoiceField(
        label=_("Preset"),
        required=False,
        choices=[("", _("Other")), *((name, name) for name in filled)],
        widget=forms.Select({"data-presets": json.dumps(filled)}),
        help_text=_("Fills in the settings for a well-known service."),
    )


class BackendForm(component_fields(Backend, _("Connector"))):  # type: ignore[misc]
    preset = _preset_field()

    class Meta:
        model = Backend
        fields = ["slug", "concurrency"]

    def clean_use(self) -> str:
        use: str = self.cleaned_data["use"]
        if self.instance.pk and connectors[use].is_remote != self.instance.is_remote and self.instance.agents.exists():
            raise forms.ValidationError(
                _("Its agents are set up for another kind. Add a new backend, and move them to it.")
            )
        return use


class McpServerForm(component_fields(McpServer, _("Transport"))):  # type: ignore[misc]
    class Meta:
        model = McpServer
        fields = ["slug"]


class SignInForm(component_fields(SignIn, _("Protocol"))):  # type: ignore[misc]
    class Meta:
        model = SignIn
        fields = ["slug"]

    def clean(self) -> None:
        super().clean()
        known = set(Group.objects.values_list("name", flat=True))
        if missing := [name for name in self.instance.mapped_groups if name not in known]:
            self.add_error("oidc-groups", _("There is no group named %(name)s.") % {"name": repr(missing[0])})


class ToolForm(component_fields(Tool, _("Tool"))):  # type: ignore[misc]
    class Meta:
        model = Tool
        fields = ["position"]


class MiddlewareForm(component_fields(Middleware, _("Middleware"))):  # type: ignore[misc]
    class Meta:
        model = Middleware
        fields = ["position"]


class ProviderForm(component_fields(Provider, _("Provider"))):  # type: ignore[misc]
    class Meta:
        model = Provider
        fields = ["position"]
