import tomllib

import pytest

from agents.registry import connectors
from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.document import dump
from chatapp.catalog.models import Agent, Backend

pytestmark = pytest.mark.django_db

BACKENDS = """
backends.far = { connector = "a2a", base_url = "https://a.example" }
backends.claude = { connector = "anthropic", base_url = "https://a.example" }
backends.gh = { connector = "github-copilot", token = "t", command = "/opt/copilot" }
"""


def apply(agent):
    document.apply(tomllib.loads(f"{BACKENDS}agents.a = {{ {agent} }}"))


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        ('backend = "far", middleware = ["retry"]', r"middleware\[0\]: .* retry cannot wrap them"),
        ('backend = "far", tools = ["calculator"]', r"tools\[0\]: The backend far cannot use tools"),
        ('backend = "far", temperature = 0', "temperature: The backend far has no use for this"),
        ('backend = "claude", model = "m", temperature = 1', "temperature: The backend claude has no use for this"),
        ('backend = "gh"', "model: This is required"),
        (
            'backend = "claude", model = "m", middleware = [{ use = "fallback", backend = "far", model = "m" }]',
            "needs a model",
        ),
    ],
)
def test_what_a_backend_cannot_do_is_refused_by_name(agent, problem):
    with pytest.raises(SettingError, match=problem):
        apply(agent)


def test_a_remote_agent_is_dumped_as_it_was_applied():
    apply('backend = "far", middleware = ["redact", "log"]')
    assert dump()["agents"]["a"] == {
        "backend": "far",
        "name": "a",
        "middleware": [{"use": "redact"}, {"use": "log"}],
    }


def test_an_agent_whose_backend_has_become_remote_says_what_is_wrong():
    apply('backend = "claude", model = "m", tools = ["calculator"]')
    document.apply({"backends": {"claude": {"connector": "a2a", "base_url": "https://a.example"}}})
    with pytest.raises(SettingError, match="has its own tools"):
        assert Agent.objects.get().built


def test_the_web_can_neither_set_nor_lose_a_command(admin_client):
    apply('backend = "far"')
    form = {"use": "github-copilot", "github-copilot-token": "new", "github-copilot-command": "/bin/sh"}
    admin_client.post(f"/admin/catalog/backend/{Backend.objects.get(slug='gh').pk}/change/", form | {"slug": "gh"})
    admin_client.post("/admin/catalog/backend/add/", form | {"slug": "other"})
    built = [backend.build() for backend in Backend.objects.filter(use="github-copilot")]
    assert [(backend.token, backend.command) for backend in built] == [("new", "/opt/copilot"), ("new", "copilot")]


def test_the_chat_and_admin_open_with_an_agent_on_every_connector(admin_client):
    for use in connectors:
        Agent.objects.create(slug=use, name=use, backend=Backend.objects.create(slug=use, use=use))
    for agent in Agent.objects.all():
        assert admin_client.get(f"/?agent={agent.slug}").status_code == 200
        page = admin_client.get(f"/admin/catalog/agent/{agent.pk}/change/").text
        assert ("<h3>The remote agent" in page) == connectors[agent.slug].is_remote


def test_admin_does_not_make_a_remote_agent_of_a_backend_that_is_in_use(admin_client):
    apply('backend = "claude", model = "m"')
    form = {"slug": "claude", "use": "a2a", "a2a-base_url": "https://a.example"}
    answer = admin_client.post(f"/admin/catalog/backend/{Backend.objects.get(slug='claude').pk}/change/", form)
    assert "Add a new backend" in answer.text
