"""One field of a component, as forms and files need to know it."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import msgspec.inspect


class Setting(msgspec.Struct, frozen=True):
    name: str
    type: msgspec.inspect.Type
    title: str
    description: str
    default: Any
    required: bool
    secret: bool
    address: bool
    file_only: bool
    choices: Callable[[], Iterable[str]] | None
    """Gives the values that a text can have, where other packages add to them."""
    refers: str
    """The kind of thing that it picks by name, such as `backend`, if any."""


def describe(field: msgspec.inspect.Field) -> Setting:
    meta = field.type if isinstance(field.type, msgspec.inspect.Metadata) else msgspec.inspect.Metadata(field.type)
    schema, extra = meta.extra_json_schema or {}, meta.extra or {}
    return Setting(
        name=field.name,
        type=meta.type,
        title=schema.get("title") or field.name.replace("_", " ").capitalize(),
        description=schema.get("description", ""),
        default=None if field.default is msgspec.NODEFAULT else field.default,
        required=field.required,
        secret="secret" in extra,
        address="address" in extra,
        file_only="file_only" in extra,
        choices=extra.get("choices"),
        refers=extra.get("refers", ""),
    )
