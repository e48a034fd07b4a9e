import pytest

from agents import BackendError, Cause
from agents.registry import connectors

AZURE = "https://acme.openai.azure.com"
GOOGLE = "https://generativelanguage.googleapis.com"


@pytest.mark.parametrize(
    ("use", "typed", "kept"),
    [
        ("openai-responses", " https://api.openai.com/v1/responses ", "https://api.openai.com/v1"),
        ("anthropic", "https://api.anthropic.com/v1/messages", "https://api.anthropic.com"),
        ("anthropic", "https://gateway.example/anthropic/v1/", "https://gateway.example/anthropic"),
        ("gemini", f"{GOOGLE}/", f"{GOOGLE}/v1beta"),
        ("gemini", f"{GOOGLE}/v1beta/openai/", f"{GOOGLE}/v1beta"),
        ("gemini", f"{GOOGLE}/v1/models/gemini-3:generateContent?key=1", f"{GOOGLE}/v1"),
        ("gemini", "https://gateway.example/v1/acme/google", "https://gateway.example/v1/acme/google/v1beta"),
        ("ollama", "http://localhost:11434/api/chat", "http://localhost:11434"),
        ("ollama", "http://localhost:11434/v1/", "http://localhost:11434"),
        ("ollama", "http://models", "http://models"),
        ("ollama", "http://api", "http://api"),
        ("azure", f"{AZURE}/", AZURE),
        ("azure", f"{AZURE}/openai/deployments/gpt/chat/completions?api-version=2025-01-01", AZURE),
        ("azure", f"{AZURE}/api/projects/mine", AZURE),
        ("azure", "https://openai.example/acme/openai/v1/", "https://openai.example/acme"),
    ],
)
def test_an_address_as_people_paste_it_is_mended(use, typed, kept):
    assert connectors[use](base_url=typed, api_key="key").base_url == kept
    assert connectors[use](base_url=kept, api_key="key").base_url == kept


@pytest.mark.parametrize("use", ["openai-chat", "azure", "semantic-kernel"])
def test_a_pasted_proxy_loses_its_spaces(use):
    assert connectors[use](base_url=AZURE, api_key="key", proxy=" http://proxy:3128 ").proxy == "http://proxy:3128"


def test_presets_have_distinct_names_and_valid_settings():
    presets = [
        (name, connector, values) for connector in connectors.values() for name, values in connector.presets.items()
    ]
    assert len({name for name, _, _ in presets}) == len(presets)
    assert {connector.use for _, connector, _ in presets} == set(connectors) - {"local"}
    for _, connector, values in presets:
        assert "base_url" not in values or connector(**values).base_url == values["base_url"]


async def test_a_backends_certificate_is_checked_against_what_the_machine_trusts(entra, monkeypatch):
    """The only server with TLS here is no model service, but getting as far as its 404 is enough."""
    causes = []
    for path in ("trusted", "untrusted"):
        with pytest.raises(BackendError) as raised:
            await connectors["openai-chat"](base_url=f"{entra.origin}/{path}").models()
        causes.append(raised.value.cause)
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    assert causes == [Cause.NOT_FOUND, Cause.UNREACHABLE]
