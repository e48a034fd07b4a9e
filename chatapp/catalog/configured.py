"""A row that holds one component's settings. Admin, the first-run page and `apply` all write through it."""

import os
import re
from collections.abc import Mapping
from typing import Any, ClassVar, cast

import msgspec
from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from msgspec.inspect import DictType

from agents.components import Component
from agents.setting import Setting
from chatapp.catalog.encryption import seal, unseal


class SettingError(Exception):
    """A setting that is wrong. `key` is empty where the fault is in no single one."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}" if key else problem)
        self.key, self.problem = key, problem


def convert[T](value: object, kind: type[T]) -> T:
    """The value as a `kind`, or a `SettingError` that names the key at fault."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _at, path = str(error).partition(" - at `$")
    key = path.strip(".`")
    if field := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem):
        key = f"{key}.{field[2]}".lstrip(".")
        problem = _("There is no such setting.") if "unknown" in field[1] else _("This is required.")
    elif not key and (named := re.fullmatch(r"([a-z_]+) (.*)", problem)):  # Raised by the component itself.
        key, problem = named[1], f"This {named[2]}"
    raise SettingError(key, problem)


class Configured(models.Model):
    registry: ClassVar[Mapping[str, type[Component]]]
    reference_kinds: ClassVar[tuple[str, ...]] = ()

    use = models.CharField(gettext_lazy("use"), max_length=100)
    settings = models.JSONField(default=dict, editable=False)
    secrets = models.TextField(blank=True, editable=False)

    class Meta:
        abstract = True

    def configure(self, use: str, given: Mapping[str, Any]) -> None:
        """Validate and take these settings. A secret that is not given is kept, unless its address has changed.

        A secret is its value, `{"env": NAME}`, or a table of those. A backend or a server is given by its name.
        """
        settings = self._component(use).settings()
        names = {setting.name for setting in settings if setting.secret}
        kept = {name: value for name, value in self.stored_secrets(use).items() if name not in given}
        secrets = kept | {name: value for name, value in given.items() if name in names and value not in ("", {})}
        self.refer({s.refers: (s.name, given[s.name]) for s in settings if s.refers and s.name in given})
        component = self._instantiate(use, {k: v for k, v in given.items() if k not in names}, secrets)
        values = {s.name: (getattr(component, s.name), s.default) for s in settings if not (s.secret or s.refers)}
        plain = msgspec.json.decode(msgspec.json.encode({k: v for k, (v, default) in values.items() if v != default}))
        if kept and any(s.address and plain.get(s.name) != self.settings.get(s.name) for s in settings):
            raise SettingError(min(kept), _("The address has changed, so this must be given again."))
        self.use, self.settings, self.secrets = use, plain, seal(secrets)

    def refer(self, references: Mapping[str, tuple[str, object]]) -> None:
        """Point each foreign key at the row that a setting names, so that this row follows it and protects it."""
        for kind in self.reference_kinds:
            setting, slug = references.get(kind, ("", None))
            rows = self.referable(kind)
            setattr(self, kind, rows.filter(slug=str(slug)).first() if setting else None)
            if setting and not getattr(self, kind):
                values = {"kind": rows.model._meta.verbose_name, "name": repr(slug)}
                raise SettingError(setting, _("There is no %(kind)s named %(name)s.") % values)

    @classmethod
    def referable(cls, kind: str) -> models.QuerySet[Any]:
        return cast("type[models.Model]", cls._meta.get_field(kind).related_model)._default_manager.all()

    def references(self, use: str) -> dict[str, Any]:
        """The rows that the settings name."""
        return {s.name: row for s in self._settings_of(use) if s.refers and (row := getattr(self, s.refers))}

    def shown_settings(self) -> dict[str, Any]:
        """Those that are not secret and not at their default, as a file would give them."""
        return {name: row.slug for name, row in self.references(self.use).items()} | dict(sorted(self.settings.items()))

    def stored_secrets(self, use: str) -> dict[str, Any]:
        """Those that still apply if this row is to be a `use`."""
        return (unseal(self.secrets) or {}) if use == self.use else {}

    def variables(self) -> dict[str, Any]:
        """The secrets that are only names of environment variables, and so can be shown."""
        stored, shown = self.stored_secrets(self.use), {}
        for setting in (setting for setting in self._settings_of(self.use) if setting.name in stored):
            secret = stored[setting.name]
            if all(isinstance(v, dict) for v in (secret.values() if isinstance(setting.type, DictType) else [secret])):
                shown[setting.name] = secret
        return shown

    def build(self) -> Any:
        if (secrets := unseal(self.secrets)) is None:
            problem = _("The secrets of %(name)s were stored under another secret key. Enter them again.")
            raise SettingError("", problem % {"name": self})
        return self._instantiate(self.use, self.settings, secrets)

    def _settings_of(self, use: str) -> tuple[Setting, ...]:
        """There are none if its package is no longer installed."""
        return self.registry.get(use, Component).settings()

    def _component(self, use: str) -> type[Component]:
        if use not in self.registry:
            problem = _("%(name)s is not installed.") % {"name": repr(use)} if use else _("This is required.")
            choices = _("There is: %(names)s.") % {"names": ", ".join(self.registry)}
            raise SettingError("use", f"{problem} {choices}")
        return self.registry[use]

    def _instantiate(self, use: str, settings: Mapping[str, Any], secrets: Mapping[str, Any]) -> Component:
        component, values = self._component(use), dict(settings)
        tables = {setting.name for setting in component.settings() if isinstance(setting.type, DictType)}
        for name, secret in secrets.items():
            if name in tables and isinstance(secret, dict):
                values[name] = {key: _resolve(f"{name}.{key}", value) for key, value in secret.items()}
            else:
                values[name] = _resolve(name, secret)
        return convert(values | {name: row.build() for name, row in self.references(use).items()}, component)


def _resolve(name: str, secret: object) -> object:
    match secret:
        case {"env": str(variable), **others} if not others:
            if not os.environ.get(variable):
                raise SettingError(name, _("The environment variable %(name)s is not set.") % {"name": variable})
            return os.environ[variable]
        case str():
            return secret
    raise SettingError(name, 'Give a string, or { env = "NAME" }.')
