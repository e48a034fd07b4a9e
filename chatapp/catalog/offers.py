"""What the forms of admin and of the first run offer: presets, and a test of a service."""

from collections.abc import Mapping
from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext

from agents import Cause, RunError
from agents.registry import connectors
from chatapp.catalog.configured import Configured, SettingError
from chatapp.catalog.models import Backend, SignIn


def presets() -> dict[str, tuple[str, Mapping[str, Any]]]:
    """The connector and the settings of each well-known service."""
    found = {name: (use, values) for use, connector in connectors.items() for name, values in connector.presets.items()}
    return {name: found[name] for name in sorted(found, key=str.lower)}


def first_error(form: forms.BaseForm) -> dict[str, Any]:
    """What stands in the way of a test, which needs no name."""
    for name, errors in form.errors.items():
        if name != "slug":
            return {"error": errors[0] if name == NON_FIELD_ERRORS else f"{form[name].label}: {errors[0]}"}
    return {}


def offered_by(service: Configured) -> dict[str, Any]:
    """A backend's models or a server's tools, a sentence about anything else, or an error."""
    try:
        if isinstance(service, Backend):
            if "model" in service.connector.ignores:
                return {"about": async_to_sync(service.build().about)()}
            return {"models": async_to_sync(service.build().models)()}
        if isinstance(service, SignIn):
            return {
                "about": gettext("It answers as %(issuer)s. Sign in to try the client.") % service.build().discover()
            }
        tools = async_to_sync(service.build().list_tools)()
        return {"tools": [{"name": name, "description": tool.description} for name, tool in tools.items()]}
    except SettingError as error:
        problem = str(error)
    except RunError as error:
        # Whoever asks is the admin that the explanation would send for.
        problem = f"{gettext(error.explanation.removeprefix(Cause.SETUP.explanation))} {error.detail}"
    return {"error": problem.replace("`", "").strip()}
