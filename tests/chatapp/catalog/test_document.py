import tomllib
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents import Options
from agents.context.summary import Summary
from agents.middleware.retry import Retry
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent, Backend

pytestmark = pytest.mark.django_db

LAB = '[backends.lab]\nconnector = "openai-chat"\nbase_url = "https://lab.example/v1"\n'
AGENT = '[agents.helper]\nbackend = "lab"\nmodel = "m"\n'
EVERYTHING = f'''{LAB}api_key = "sk-secret"
{AGENT}name = "Hélper"
instructions = """
Be brief.
  Use "quotes" and \\\\ freely.
"""
vision = true
context_tokens = 128000
max_tokens = 500
temperature = 0
reasoning_effort = "low"
groups = ["staff"]
middleware = [{{ use = "retry", attempts = 5 }}]
providers = ["summary", {{ use = "summary", max_tokens = 99 }}]
'''


@pytest.fixture
def apply(tmp_path):
    def apply(toml, encoding="utf-8"):
        (tmp_path / "parley.toml").write_bytes(toml.encode(encoding))
        call_command("apply", tmp_path / "parley.toml", stdout=StringIO())

    return apply


def dump():
    call_command("dump", stdout=(out := StringIO()))
    return out.getvalue()


def helper():
    return Agent.objects.current("helper").built


def test_a_file_becomes_an_agent(apply):
    apply(EVERYTHING)
    agent = helper()
    assert (agent.connector.base_url, agent.connector.api_key) == ("https://lab.example/v1", "sk-secret")
    assert agent.instructions == 'Be brief.\n  Use "quotes" and \\ freely.\n'
    assert agent.options == Options(temperature=0, max_tokens=500, reasoning_effort="low")
    assert (agent.chat_middleware, agent.providers) == ((Retry(attempts=5),), (Summary(), Summary(99)))
    assert (agent.vision, agent.context_tokens) == (True, 128000)


def test_applying_a_dump_changes_nothing_and_keeps_the_key_that_it_leaves_out(apply):
    apply(EVERYTHING)
    before, dumped = helper(), dump()
    assert "sk-secret" not in dumped
    apply(dumped)
    assert (helper(), dump()) == (before, dumped)


def test_a_change_applies_to_the_next_turn_and_what_a_table_leaves_out_is_reset(apply):
    apply(EVERYTHING)
    assert helper().providers
    apply(AGENT)
    assert tomllib.loads(dump())["agents"] == {"helper": {"backend": "lab", "model": "m", "name": "helper"}}
    apply(LAB + "timeout = 5")
    assert (helper().providers, helper().connector.timeout) == ((), 5)


def test_a_file_as_windows_saves_it_gives_the_same(apply):
    apply(EVERYTHING)
    clean = helper()
    apply(EVERYTHING.replace("\n", "\r\n"), "utf-8-sig")
    assert helper() == clean
    with pytest.raises(CommandError, match="Save it as UTF-8"):
        apply(EVERYTHING, "utf-16")


def test_a_secret_is_encrypted_at_rest(apply, settings):
    apply(EVERYTHING)
    assert "sk-secret" not in str(list(Backend.objects.values()))
    settings.SECRET_KEY, settings.SECRET_KEY_FILE = "another", None
    with pytest.raises(SettingError, match="Enter them again"):
        Backend.objects.get().build()


def test_a_key_from_the_environment_is_stored_as_its_name(apply, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "first")
    apply(LAB + 'api_key = { env = "LAB_KEY" }')
    monkeypatch.setenv("LAB_KEY", "second")
    assert Backend.objects.get().build().api_key == "second"
    assert tomllib.loads(dump())["backends"]["lab"]["api_key"] == {"env": "LAB_KEY"}


def test_a_new_address_needs_the_key_again_or_none(apply):
    apply(EVERYTHING)
    with pytest.raises(CommandError, match=r"backends\.lab\.api_key: The address has changed"):
        apply(LAB.replace("lab.example", "other.example"))
    apply(LAB.replace("lab.example", "other.example") + 'api_key = ""')
    assert helper().connector.api_key == ""


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[backend.x]", "backend: There is no such setting"),
        ("backends = 3", "backends: Expected `object`"),
        ("[backends.x]", r"backends.x.connector: This is required. There is: a2a, anthropic"),
        ('[backends.x]\nconnector = "openai"', "backends.x.connector: 'openai' is not installed"),
        ('[backends.x]\nconnector = "openai-chat"', "backends.x.base_url: This is required"),
        (LAB.replace("https://", ""), "backends.lab.base_url: This must look like https://"),
        (LAB.replace("lab]", '"my lab"]'), "backends.my lab: Enter a valid “slug”"),
        (LAB + 'apikey = "k"', "backends.lab.apikey: There is no such setting"),
        (LAB + "api_key = 3", "backends.lab.api_key: Give a string"),
        (LAB + 'api_key = { env = "NO_SUCH_KEY" }', "backends.lab.api_key: .* NO_SUCH_KEY is not set"),
        (LAB + AGENT.replace('"lab"', '"lap"'), "agents.helper.backend: There is no backend named 'lap'"),
        (LAB + AGENT + 'vision = "yes"', "agents.helper.vision: Expected `bool`"),
        (LAB + AGENT + "temperature = 3", "agents.helper.temperature: .* less than or equal to 2"),
        (LAB + AGENT + "temperature = nan", "agents.helper.temperature: "),
        (LAB + AGENT + "max_tokens = 500\ncontext_tokens = 500", "agents.helper.max_tokens: This leaves no room"),
        (LAB + AGENT + 'groups = [""]', "agents.helper.groups"),
        (LAB + AGENT + 'middleware = ["retry", "redo"]', r"agents.helper.middleware\[1\].use: 'redo' is not"),
        (LAB + AGENT + 'middleware = [{ use = "retry", attempts = 0 }]', r"middleware\[0\].attempts: .* >= 1"),
        (LAB + AGENT + "vision = yes\n", "line 7"),
    ],
)
def test_a_fault_names_its_key_and_nothing_is_applied(apply, toml, message):
    with pytest.raises(CommandError, match=message):
        apply(toml)
    assert not Backend.objects.exists()


def test_a_missing_file_is_named():
    with pytest.raises(CommandError, match=r"absent\.toml: No such file"):
        call_command("apply", "absent.toml")
