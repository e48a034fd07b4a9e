from importlib.metadata import EntryPoint, EntryPoints

import pytest

from agents.components import Layer, Toolbox
from agents.connectors.openai_chat import OpenAIChat
from agents.registry import Registry, connectors


def test_components_are_found_in_their_package():
    assert connectors["openai-chat"] is OpenAIChat
    assert {"local", "gemini", "a2a"} < set(connectors)


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="'openai-chat' is already registered"):
        connectors.register("openai-chat")(Layer)


def test_a_secret_is_not_in_a_components_repr():
    shown = repr(OpenAIChat(base_url="https://example.com/v1", api_key="sk-secret"))
    assert "example.com" in shown
    assert "sk-secret" not in shown


def test_a_package_that_cannot_be_loaded_is_named_and_costs_only_its_own_components(monkeypatch, caplog):
    values = {"lost": "no_such_module:tool", "untyped": "textwrap:dedent", "sound": "agents.quoting:one_line"}
    entries = EntryPoints(EntryPoint(name, value, "toys") for name, value in values.items())
    monkeypatch.setattr("agents.registry.installed", lambda: entries)
    assert list(Registry([], "toys", wrap=Toolbox.of)) == ["sound"]
    assert "lost = no_such_module:tool" in caplog.text
    assert "dedent needs a name and a type for text" in caplog.text
