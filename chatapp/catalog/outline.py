"""An agent's pipeline in the order in which it runs, for its admin page to draw."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _

from agents import registry
from agents.components import Layer
from chatapp.catalog.models import Agent, Stacked


class Box(NamedTuple):
    name: str
    note: str = ""
    built_in: bool = False


def outline(agent: Agent) -> dict[str, list[Box]]:
    """It reads rows and builds nothing, so an agent that cannot run is drawn too."""
    assert agent.backend
    layers = list(agent.middleware.all())

    def at(level: str) -> list[Box]:
        return _boxes(row for row in layers if registry.middleware.get(row.use, Layer).level == level)

    window = _("%(count)s tokens") % {"count": f"{agent.context_tokens:,}"} if agent.context_tokens else _("all of it")
    output = [Box("output", _("checks the schema"), built_in=True)] if agent.output_schema.strip() else []
    is_remote = agent.backend.is_remote
    retry = [] if is_remote or any(row.use == "retry" for row in layers) else [Box("retry", built_in=True)]
    return {
        "run": [*at("agent"), Box("history", window, built_in=True), *_boxes(agent.providers.all()), *output],
        "model_call": [*at("chat"), *retry],
        "model": [Box(agent.model or agent.backend.use, agent.backend.slug)],
        "tool_call": at("function"),
        "tools": _boxes(agent.tools.all()),
    }


def _boxes(rows: Iterable[Stacked]) -> list[Box]:
    return [Box(row.use, _note(row) if row.use in row.registry else _("not installed")) for row in rows]


def _note(row: Stacked) -> str:
    values = {setting.name: setting.default for setting in row.registry[row.use].settings()} | row.settings
    named = [service.slug for service in row.references(row.use).values()]
    picked = [row.settings["model"]] if "model" in row.settings else row.settings.get("names", [])
    return ", ".join([*named, *picked, *[_("asks first")] * bool(values.get("approval"))])
