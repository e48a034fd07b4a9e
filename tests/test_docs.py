"""The docs' examples run, and their tables name every setting."""

import re
import subprocess
import sys
import tomllib

import pytest

from agents import registry
from chatapp.catalog import document
from chatapp.catalog.models import Agent, SignIn
from tests.model_service import calling
from tests.server.socket_client import Client
from tests.site import PROJECT

REFERENCE = [
    "configuration",
    "backends",
    "remote-agents",
    "built-in-model",
    "tools",
    "middleware",
    "teams",
    "knowledge",
    "people",
    "usage",
    "upkeep",
]


def read(*pages):
    return "\n".join((PROJECT / f"docs/{page}.md").read_text() for page in pages)


def examples(language, *pages):
    return re.findall(rf"```{language}\n(.*?)```", read(*pages), re.DOTALL)


@pytest.mark.django_db
def test_the_toml_examples_apply(monkeypatch):
    monkeypatch.setenv("LAB_KEY", "key")
    monkeypatch.setenv("SHOP_TOKEN", "token")
    for example in examples("toml", *REFERENCE):
        document.apply(tomllib.loads(example))
    assert [agent.built.name for agent in Agent.objects.order_by("slug")] == [
        "careful",
        "clerk",
        "critic",
        "editor",
        "helper",
        "hr",
        "panel",
        "scorer",
        "tiny",
        "travel",
    ]


def test_the_tutorials_package_appears_in_admin_and_answers_as_promised(new_site, tmp_path):
    (module, _), (project, catalog) = examples("python", "extending"), examples("toml", "extending")
    (source := tmp_path / "toys").mkdir()
    (source / "parley_toys.py").write_text(module)
    (source / "pyproject.toml").write_text(project)
    install = [
        PROJECT / ".tools/bin/uv",
        "-q",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        "packages",
        source,
    ]
    subprocess.run(install, cwd=tmp_path, check=True)
    new_site.env["PYTHONPATH"] = str(tmp_path / "packages")
    new_site.apply(catalog)

    admin = new_site.start().person(admin=True)
    forms = "".join(admin.request("GET", f"/admin/catalog/{kind}/add/").text for kind in ("agent", "backend"))
    assert all(f'<option value="{name}">' in forms for name in ("shout", "motto", "roll", "parrot"))
    assert all(text in forms for text in ("The motto.", "Roll a die."))
    client = Client(admin)
    with client.socket:
        client.send("Hi", agent="polly")
        assert client.until_the_end()["status"] == "complete"
    promised = re.search("she answers `(.*)`", read("extending"))[1]
    assert f"<p>{promised}</p>" in admin.request("GET", f"/c/{client.conversation}/").text.replace(' dir="auto"', "")
    assert "Added tools: roll" in admin.request("GET", f"/details/{client.reply_id}/").text


def test_the_python_example_runs_without_django_and_ends_quietly(model):
    _, example = examples("python", "extending")
    model.will(calling("pay", {"amount": 5}))
    model.will('{"paid": 5}')
    code = example.replace("http://127.0.0.1:11434/v1", model.url) + "import sys; assert 'django' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Receipt(paid=5)\n", "")
    assert (model.calls[0].messages[0], model.calls[1].results) == (("system", "Be polite."), ["Paid 5."])


def test_the_team_example_runs_without_django(model):
    (example,) = examples("python", "teams")
    code = example.replace("http://127.0.0.1:11434/v1", model.url) + "import sys; assert 'django' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("poet: Hello there.\ncritic: Hello there.\n", "")


def test_the_api_example_runs(site):
    (example,) = examples("python", "api")
    code = example.replace("http://127.0.0.1:8000", site.url).replace("parley-...", site.person().new_key())
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env={})
    assert (done.stdout, done.stderr) == ("Hello there.\n", "")


def test_every_component_and_setting_is_documented():
    kinds = [registry.connectors, registry.middleware, registry.providers, registry.tools, registry.mcp_transports]
    kinds += [SignIn.registry]
    components = [component for kind in kinds for component in kind.values()]
    names = [name for component in components for name in (component.use, *(s.name for s in component.settings()))]
    assert [name for name in names if f"`{name}`" not in read(*REFERENCE)] == []
