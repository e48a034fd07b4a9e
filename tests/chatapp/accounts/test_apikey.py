import pytest
from django.core.management import CommandError, call_command

from chatapp.accounts import forms

pytestmark = pytest.mark.django_db


def test_the_command_says_why_it_makes_no_key(ann, monkeypatch):
    with pytest.raises(CommandError, match="--name: This field is required"):
        call_command("apikey", "ann", name="")
    monkeypatch.setattr(forms, "MAX_KEYS", 0)
    with pytest.raises(CommandError, match=r"^You can have up to 0 keys"):
        call_command("apikey", "ann")
    assert not ann.api_keys.exists()
