import pytest

from agents.components import Layer
from agents.connectors.openai_chat import OpenAIChat
from agents.registry import Registry, connectors


def test_components_are_found_in_their_package():
    assert connectors["openai-chat"] is OpenAIChat
    assert list(connectors) == ["local", "openai-chat"]


def test_another_package_adds_a_component_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "shouting.py").write_text("from agents.components import Layer\nclass Shout(Layer, frozen=True): ...")
    (info := tmp_path / "shouting-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[parley.middleware]\nshout = shouting:Shout\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry("agents.middleware", "parley.middleware")["shout"].__name__ == "Shout"


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="'openai-chat' is already registered"):
        connectors.register("openai-chat")(Layer)


def test_a_secret_is_not_in_a_components_repr():
    shown = repr(OpenAIChat(base_url="https://example.com/v1", api_key="sk-secret"))
    assert "example.com" in shown
    assert "sk-secret" not in shown
