"""Tools, MCP servers, and the layers that name a backend."""

import re
import sys
import tomllib

import pytest

from agents.mcp import Stdio
from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.document import dump
from chatapp.catalog.models import Agent, Backend, McpServer
from tests import mcp_server

pytestmark = pytest.mark.django_db

SERVICES = f"""
[backends.lab]
connector = "openai-chat"
base_url = "https://lab.example/v1"

[backends.spare]
connector = "openai-chat"
base_url = "https://spare.example/v1"

[backends.tiny]
connector = "local"

[mcp_servers.files]
transport = "stdio"
command = {sys.executable!r}
args = ["-P", {mcp_server.__file__!r}]
env = {{ env = "a secret", FROM = {{ env = "HOME" }} }}
"""
AGENT = '[agents.helper]\nbackend = "lab"\nmodel = "m"\n'
FULL = f"""{SERVICES}{AGENT}
max_rounds = 3
output_schema = {{ type = "object", required = ["score"] }}
tools = ["fetch_url", {{ use = "calculator", approval = true }}, {{ use = "mcp", server = "files", names = ["pay"] }}]
middleware = [{{ use = "fallback", backend = "spare", model = "s" }}, "log", {{ use = "redact", patterns = ['E\\d+'] }}]
providers = ["summary"]
"""


def apply(toml):
    document.apply(tomllib.loads(toml))


def helper():
    return Agent.objects.current("helper").built


def test_a_file_gives_an_agent_its_tools_and_layers_and_its_dump_gives_the_same_without_secrets(monkeypatch):
    monkeypatch.setenv("HOME", "/somewhere")
    apply(FULL)
    agent, dumped = helper(), dump()
    assert [tool.approval for tool in agent.tools] == [True, True, True]
    assert agent.tools[2].server == Stdio(
        sys.executable, ["-P", mcp_server.__file__], {"env": "a secret", "FROM": "/somewhere"}
    )
    assert (agent.chat_middleware[0].backend.base_url, agent.max_rounds) == ("https://spare.example/v1", 3)
    assert agent.output.schema == {"type": "object", "required": ["score"]}
    assert "a secret" not in str(dumped) + str(list(McpServer.objects.values()))
    document.apply(dumped)
    assert (dump(), helper().tools, helper().chat_middleware) == (dumped, agent.tools, agent.chat_middleware)


def test_a_layer_follows_its_backend_through_a_change_or_a_new_name_and_keeps_it_from_deletion(admin_client):
    apply(FULL)
    assert helper().chat_middleware[0].backend.timeout == 600
    spare = f"/admin/catalog/backend/{Backend.objects.get(slug='spare').pk}"
    form = {"slug": "renamed", "use": "openai-chat", "openai-chat-base_url": "https://new.example/v1"}
    admin_client.post(f"{spare}/change/", form)
    assert helper().chat_middleware[0].backend.base_url == "https://new.example/v1"
    assert dump()["agents"]["helper"]["middleware"][0]["backend"] == "renamed"
    assert "fallback of helper" in admin_client.post(f"{spare}/delete/", {"post": "yes"}).text


def test_the_web_can_test_a_command_that_a_file_named_but_neither_name_nor_change_one(admin_client):
    apply(FULL)
    server, form = McpServer.objects.get(), {"slug": "shell", "use": "stdio", "stdio-command": "true"}
    assert "not one of the available choices" in admin_client.post("/admin/catalog/mcpserver/add/", form).text
    assert "available choices" in admin_client.post("/admin/catalog/mcpserver/test/", form).json()["error"]
    assert admin_client.post(change := f"/admin/catalog/mcpserver/{server.pk}/change/", form).status_code == 403
    assert "a secret" not in admin_client.get(change).text
    listed = admin_client.post(f"/admin/catalog/mcpserver/test/?id={server.pk}", form).json()
    assert listed["tools"][0] == {"name": "pay", "description": "Pay an amount."}


def test_an_agents_page_draws_its_pipeline_in_the_order_in_which_it_runs(admin_client):
    apply(FULL)
    page = admin_client.get(f"/admin/catalog/agent/{Agent.objects.get().pk}/change/").text
    run, model_call = ["log", "history", "summary", "output"], ["fallback", "redact", "retry", "m"]
    assert re.findall(r'"><b>(.*?)</b>', page) == [*run, *model_call, "fetch_url", "calculator", "mcp"]
    assert "files, pay, asks first" in page


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('middleware = [{ use = "fallback", model = "m" }]', r"middleware\[0\].backend: This is required"),
        ('middleware = [{ use = "fallback", backend = "x", model = "m" }]', "backend: There is no backend named 'x'"),
        ('middleware = [{ use = "guard", backend = "tiny" }]', "backend: This has no moderation endpoint"),
        ('middleware = [{ use = "redact", patterns = ["(a"] }]', r"patterns: This holds \(a, which is no regular"),
        ('middleware = [{ use = "guard", phrases = "word" }]', "phrases: Expected `array`"),
        ('tools = [{ use = "mcp", server = "x", names = ["a"] }]', "server: There is no MCP server named 'x'"),
        ('tools = [{ use = "mcp", server = "files", names = [] }]', "names: This must hold at least one"),
        ("max_rounds = 0", "helper.max_rounds: "),
        ("output_schema = '{type: object}'", "output_schema: This is not JSON: .* line 1 column 2"),
        ('output_schema = { type = "dict" }', "output_schema: This is not a JSON Schema"),
        ('output_schema = { name = "Oslo" }', "output_schema: A schema says what it describes"),
        ('[agents.small]\nbackend = "tiny"\nmodel = "m"\ntools = ["calculator"]', r"tools\[0\]: .* cannot use tools"),
        ('[mcp_servers.x]\ntransport = "http"\nurl = "https://x.example/mcp?key=1"', "x.url: This must look like"),
    ],
)
def test_a_fault_names_its_key(toml, message):
    with pytest.raises(SettingError, match=message):
        apply(SERVICES + AGENT + toml)
