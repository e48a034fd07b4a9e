from typing import Any

from django.db import models

from agents import Message


class MessageField(models.Field):
    """A framework message, stored as the text of its JSON. PostgreSQL's `jsonb` would refuse a NUL in it."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *args: Any) -> Any:
        return self.to_python(value)

    def to_python(self, value: object) -> Any:
        return Message.from_json(value) if isinstance(value, str) else value

    def get_prep_value(self, value: object) -> Any:
        return value.to_json().decode() if isinstance(value, Message) else value

    def value_to_string(self, obj: models.Model) -> str:
        return str(self.get_prep_value(self.value_from_object(obj)))
