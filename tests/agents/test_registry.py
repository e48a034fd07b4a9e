import pytest

from agents.components import Layer
from agents.connectors.openai_chat import OpenAIChat
from agents.registry import connectors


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
