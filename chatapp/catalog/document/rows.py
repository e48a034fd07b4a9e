"""Finding and saving rows, with errors that name the document's key."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import Group
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models

from chatapp.catalog.configured import SettingError


def named[Row: models.Model](model: type[Row], key: str, name: str, field: str = "slug") -> Row:
    if not (row := model._default_manager.filter(**{field: name}).first()):
        raise SettingError(key, f"There is no {model._meta.verbose_name} named {name!r}.")
    return row


def groups_named(names: list[str], key: str = "groups") -> list[Group]:
    with under(key):
        return [Group.objects.filter(name=name).first() or save(Group(name=name)) for name in names]


def save[Row: models.Model](row: Row, exclude: list[str] | None = None) -> Row:
    try:
        row.full_clean(exclude)
    except ValidationError as error:
        key, problems = next(iter(error.message_dict.items()))
        raise SettingError("" if key in ("slug", NON_FIELD_ERRORS) else key, problems[0]) from None
    row.save()
    return row


@contextmanager
def under(path: str) -> Iterator[None]:
    """Make errors name their key from the top of the document."""
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{path}.{error.key}".rstrip("."), error.problem) from None
