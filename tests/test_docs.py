"""The docs' examples run, and their tables name every setting."""

import re
import subprocess
import sys
import tomllib

import pytest

from agents import registry
from chatapp.catalog import document
from chatapp.catalog.models import Agent
from tests.site import PROJECT


def examples(language):
    pages = "\n".join(page.read_text() for page in sorted(PROJECT.glob("docs/*.md")))
    return re.findall(rf"```{language}\n(.*?)```", pages, re.DOTALL)


@pytest.mark.django_db
def test_the_toml_examples_apply(monkeypatch):
    monkeypatch.setenv("LAB_KEY", "key")
    for example in examples("toml"):
        document.apply(tomllib.loads(example))
    assert [agent.built.name for agent in Agent.objects.all()] == ["helper", "tiny"]


def test_the_python_example_chats_without_django_and_ends_quietly(model):
    (example,) = examples("python")
    code = example.replace("http://127.0.0.1:11434/v1", model.url) + "import sys; assert 'django' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Hello there.\n", "")
    assert model.calls[0].messages == [("system", "Be polite."), ("user", "Hello")]


def test_every_component_and_setting_is_documented():
    page = (PROJECT / "docs/configuration.md").read_text()
    components = {**registry.connectors, **registry.middleware, **registry.providers}
    names = [*components, *(setting.name for component in components.values() for setting in component.settings())]
    assert [name for name in names if f"`{name}`" not in page] == []
