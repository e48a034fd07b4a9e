import asyncio
from collections import Counter
from uuid import uuid4

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.catalog.models import Backend
from chatapp.runs.runner import Runner, live
from chatapp.usage.models import Ticket
from chatapp.usage.queue import Place, advance
from tests.chatapp.trees import answer
from tests.model_service import Gate, calling


def limit_to(count):
    (backend := Backend.objects.get()).concurrency = count
    backend.save()


async def until(check):
    async with asyncio.timeout(30):
        while not check():
            await asyncio.sleep(0.005)


@pytest.mark.django_db(transaction=True)
def test_people_take_turns_see_their_place_and_can_leave(configure, send, bob, model):
    configure('quotas.shared = { period = "day", tokens = 5000 }')  # Calls that only wait must not hold it.
    limit_to(1)
    model.will(gate := Gate())
    openings = {text: send(text) for text in ("a1", "a2", "a3", "a4")} | {"b1": send("b1", user=bob)}

    def label(text):
        return getattr(openings[text].replies[0].progress, "label", "")

    async def run():
        runners = {}
        for text, opening in openings.items():
            runners[text] = Runner(opening)
            await until(lambda text=text: label(text) or (text == "a1" and model.calls))
        await until(lambda: "3 calls are ahead" in label("a4"))
        assert ("You are next" in label("a2"), "1 call is ahead" in label("b1")) == (True, True)
        runners["a3"].stop()
        await until(lambda: "2 calls are ahead" in label("a4"))
        assert len(model.calls) == 1
        gate.set()
        await until(lambda: not live)

    asyncio.run(run())
    assert ([call.messages[-1][1] for call in model.calls], Ticket.objects.count()) == (["a1", "a2", "b1", "a4"], 0)


@pytest.mark.django_db(transaction=True)
def test_a_backend_that_takes_one_call_serves_teams_tools_and_its_own_moderation(configure, teams, send, model):
    configure("""
        [agents.outer]
        backend = "lab"
        model = "outer"
        tools = [{ use = "agent", agent = "duel" }]
        middleware = [{ use = "guard", backend = "lab" }]
        providers = ["title"]
    """)
    limit_to(1)
    model.will("Long enough to be judged by itself. " * 100, 0.05, calling("ask_duel", {"task": "Go"}), model="outer")
    assert (answer(send(agent="outer")).status, len(model.calls)) == ("complete", 5)


def test_a_dead_processes_place_is_free_once_its_lease_is_over(catalog):
    limit_to(1)
    advance("lab", {uuid4(): Place(1)})
    assert advance("lab", places := {(call := uuid4()): Place(2)})[call] == 0
    Ticket.objects.filter(user_id=1).update(expires_at=timezone.now())
    assert advance("lab", places)[call] is None


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(limit=st.integers(1, 3), steps=st.lists(st.integers(-3, 3), max_size=30))
def test_the_limit_holds_no_place_is_idle_and_nobody_waits_behind_many_calls_of_another(catalog, limit, steps):
    """A step from 0 up is a call of that person's, and any other ends one of the calls that run."""
    Ticket.objects.all().delete()
    limit_to(limit)
    places, overtaken = {}, {}
    for step in steps:
        running = [call for call, place in places.items() if place.is_running]
        if step >= 0:
            is_their_only = all(place.user_id != step for place in places.values())
            places[call := uuid4()] = Place(step)
            overtaken |= {call: Counter()} if is_their_only else {}
        elif running:
            del places[call := running[step % len(running)]]
            Ticket.objects.filter(call=call).delete()
        for call, ahead in advance("lab", places).items():
            if ahead is None and not places[call].is_running:
                places[call].is_running = True
                overtaken.pop(call, None)
                for others in overtaken.values():
                    others[places[call].user_id] += 1
        assert sum(place.is_running for place in places.values()) == min(limit, len(places))
        assert all(count <= 2 for others in overtaken.values() for count in others.values())
