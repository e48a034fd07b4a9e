import tomllib

import pytest
from django.contrib.auth.models import Group

from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.document import dump
from chatapp.catalog.models import Agent

REMOTE = '[backends.far]\nconnector = "a2a"\nbase_url = "http://127.0.0.1:9"\n[agents.far]\nbackend = "far"\n'


def apply(*tables):
    document.apply(tomllib.loads("\n".join(tables)))


def asking(slug, other):
    return f'[agents.{slug}]\nbackend = "lab"\nmodel = "large"\ntools = [{{ use = "agent", agent = "{other}" }}]'


def test_a_dump_applies_again_unchanged(teams):
    apply(asking("boss", "panel"))
    dumped = dump()
    assert dumped["teams"]["panel"] == {"name": "Panel", "members": ["helper", "critic"]}
    assert dumped["collections"] == {"handbook": {"backend": "lab", "model": "embedder"}}
    document.apply(dumped)
    assert dump() == dumped


def test_a_file_may_name_an_agent_before_it_and_may_turn_a_dependency_round(catalog):
    apply(asking("a", "b"), asking("b", "helper"))
    apply(asking("b", "a"), asking("a", "helper"))
    assert Agent.objects.current("b").built.tools[0].agent.tools[0].agent.name == "helper"


def test_a_change_to_a_member_reaches_its_team(teams):
    assert Agent.objects.current("panel").built.members[1].model == "sharp"
    apply('[agents.critic]\nbackend = "lab"\nmodel = "blunt"')
    assert Agent.objects.current("panel").built.members[1].model == "blunt"


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        (asking("a", "a"), r"agents.a.tools\[0\].agent: This would make a cycle: a → a"),
        (asking("a", "b") + "\n" + asking("b", "a"), "cycle: b → a → b"),
        (asking("critic", "panel"), "cycle: critic → panel → critic"),
        (asking("plain", "debate"), "cycle: plain → debate → plain"),
        ('[teams.t]\nmembers = ["helper", "t"]', "teams.t.members: This would make a cycle"),
        ('[teams.t]\nmembers = ["helper", "panel"]', "panel is a team"),
        ('[teams.t]\nmembers = ["helper", "absent"]', "teams.t.members: There is no agent named 'absent'"),
        ('[teams.t]\nmembers = ["helper", "helper"]', "each of them once"),
        ('[teams.t]\nmembers = ["helper", "plain"]\nrounds = 11', "teams.t.rounds"),
        ('[teams.t]\nmembers = ["helper", "plain"]\nmode = "chaos"', "teams.t.mode"),
        ('[teams.t]\nmembers = ["helper", "plain"]\nmode = "compare"\nrounds = 2', "has one round"),
        ('[teams.helper]\nmembers = ["critic", "plain"]', "There is an agent of this name"),
        (REMOTE + '[teams.t]\nmembers = ["helper", "far"]\nmode = "moderated"\nmoderator = "far"', "needs a model"),
        (REMOTE + '[teams.t]\nmembers = ["helper", "far"]\nmiddleware = ["retry"]', "teams.t: A remote agent"),
        (REMOTE + '[collections.c]\nbackend = "far"\nmodel = "m"', "collections.c.backend: .* gives no embeddings"),
    ],
)
def test_what_cannot_work_is_refused_whole(teams, toml, problem):
    before = dump()
    with pytest.raises(SettingError, match=problem):
        apply(toml)
    assert dump() == before


def test_a_team_is_open_only_to_those_who_may_use_all_who_are_in_it(teams, ann, send):
    apply(
        '[teams.with_member]\nmembers = ["helper", "private"]',
        '[teams.with_chair]\nmembers = ["helper", "plain"]\nmode = "moderated"\nmoderator = "private"',
        asking("boss", "with_member"),
    )
    assert send(agent="boss").person.barred == {"private", "with_member", "with_chair"}
    assert all("no longer available" in send(agent=slug).message for slug in ("with_member", "with_chair"))
    assert send("@with_member @private").agent.name == "helper"
    ann.groups.add(Group.objects.get(name="insiders"))
    assert (send(agent="boss").person.barred, send(agent="with_chair").agent.name) == (set(), "with_chair")


def test_admin_refuses_a_cycle_and_keeps_a_member_from_being_deleted(teams, admin_client):
    apply(asking("boss", "panel"))
    panel, boss, helper = (Agent.objects.get(slug=slug).pk for slug in ("panel", "boss", "helper"))
    counts = {
        f"{name}-{kind}_FORMS": 0 for name in ("members", "middleware", "providers") for kind in ("TOTAL", "INITIAL")
    }
    members = {
        f"members-{at}-{key}": value
        for at, pk in enumerate((helper, boss))
        for key, value in (("agent", pk), ("position", at))
    }
    form = {"name": "Panel", "mode": "round-robin", "rounds": 1, **counts, **members, "members-TOTAL_FORMS": 2}
    assert "cycle: panel → boss → panel" in admin_client.post(f"/admin/catalog/team/{panel}/change/", form).text
    assert "Helper in Panel" in admin_client.post(f"/admin/catalog/agent/{helper}/delete/", {"post": "yes"}).text
