import pytest

from agents import Agent, BackendError, Cause
from agents.connectors.azure import Azure
from tests.remote_services.entra import SECRET

TOKEN = "app-token for https://ai.azure.com/.default"


def agent(model, entra, **settings):
    settings = {"base_url": model.origin, "client_secret": SECRET, **entra.settings, **settings}
    return Agent(connector=Azure(**settings), model="large")


@pytest.mark.parametrize("api", ["responses", "chat", "anthropic"])
async def test_a_token_from_entra_id_is_asked_for_once_and_sent_as_a_bearer(model, entra, api):
    for _ in range(2):
        await agent(model, entra, api=api).run("Hi")
    assert [call.headers["Authorization"] for call in model.calls] == [f"Bearer {TOKEN}"] * 2
    assert len(entra.asked) == 1


async def test_a_token_that_is_about_to_expire_is_renewed(model, entra):
    entra.lifetime = 60
    for _ in range(2):
        await agent(model, entra).run("Hi")
    assert len(entra.asked) == 2


@pytest.mark.parametrize(
    ("wrong", "detail"), [({"client_secret": "another"}, "Invalid client secret"), ({"tenant_id": "nobody"}, "nobody")]
)
async def test_entra_ids_refusal_is_explained(model, entra, wrong, detail):
    with pytest.raises(BackendError, match=detail) as raised:
        await agent(model, entra, **wrong).run("Hi")
    assert (raised.value.cause, model.calls) == (Cause.AUTH, [])


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "api_key is needed"),
        ({"api_key": "a", "client_secret": "b"}, "cannot go with"),
        ({"client_secret": "b"}, "tenant_id must be given"),
        ({"client_secret": "b", "tenant_id": "t", "client_id": "c", "authority": "http://a"}, "must begin with https"),
    ],
)
def test_it_needs_one_way_in(settings, problem):
    with pytest.raises(ValueError, match=problem):
        Azure(base_url="https://acme.openai.azure.com", **settings)
