import pytest

from agents import Agent, Text
from agents.components import Provider
from agents.middleware.timeout import Timeout
from agents.remote.a2a import A2A
from agents.remote.copilot_studio import CopilotStudio
from agents.remote.github_copilot import GitHubCopilot
from tests.remote_services.entra import SECRET


async def signed(request, call_next):
    async for update in call_next(request):
        yield update
    yield Text(" Signed.")


async def test_27_an_agent_with_no_chat_client_runs_agent_middleware_and_providers(a2a, studio, entra):
    observed = []

    class Motto(Provider, frozen=True):
        async def provide(self, request):
            return request.instruct("Be kind.")

        async def observe(self, request, reply):
            observed.append(reply.text)

    remotes = [A2A(base_url=a2a.url), CopilotStudio(base_url=studio.url, client_secret=SECRET, **entra.settings)]
    for remote, service in zip(remotes, [a2a, studio], strict=True):
        reply = await Agent(connector=remote, middleware=[signed], providers=[Motto()]).run("Hi")
        assert (reply.text, "Be kind." in service.heard[0][0]) == ("Heard 1. Signed.", True)
    assert observed == ["Heard 1."] * 2


@pytest.mark.parametrize(
    "remote",
    [
        A2A(base_url="https://a.example"),
        GitHubCopilot(token="t"),
        CopilotStudio(base_url="https://a.example", tenant_id="t", client_id="c"),
    ],
    ids=lambda remote: remote.use,
)
def test_27_chat_middleware_on_it_is_a_configuration_error(remote):
    with pytest.raises(ValueError, match="timeout cannot wrap them"):
        Agent(connector=remote, chat_middleware=[Timeout()])
