import html
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from agents import Usage
from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Price
from chatapp.usage.prices import DOLLAR, Prices

OPENAI = """
backends.openai = { connector = "openai-chat", base_url = "https://api.openai.com/v1" }
agents.mini = { backend = "openai", model = "gpt-4o-mini" }
"""


def cost(backend, model, served=""):
    usage = Usage(1000, 100, cached_tokens=400, cache_write_tokens=100 * (backend == "lab"))
    found = Prices().cost(backend, model, usage, datetime(2026, 1, 1, tzinfo=UTC), served)
    return found and Decimal(found) / DOLLAR


def test_a_call_costs_its_list_price_and_an_unknown_one_is_not_guessed(configure):
    configure(OPENAI)
    listed = Decimal("0.00018")  # $0.15 a million tokens in, half of that if cached, and $0.60 a million out.
    assert cost("openai", "gpt-4o-mini") == cost("openai", "our-alias", served="gpt-4o-mini-2024-07-18") == listed
    assert (cost("openai", "no-such-model"), cost("lab", "gpt-4o-mini")) == (None, None)


def test_a_sites_own_price_takes_the_place_of_the_list_price(configure):
    configure(OPENAI + 'prices.openai."gpt-4o-mini" = { input = 1, output = 10 }')
    configure("prices.lab.large = { input = 1, output = 10, cached = 0.1, cache_write = 2 }")
    assert cost("openai", "gpt-4o-mini", served="gpt-4o-mini-2024-07-18") == Decimal("0.002")
    assert cost("lab", "large") == Decimal("0.00174")


def test_admin_fills_in_the_list_price_for_editing(configure, admin_client):
    configure(OPENAI)
    link = re.search(r'href="([^"]+gpt-4o-mini[^"]*)"', admin_client.get("/admin/catalog/price/").text)[1]
    filled = admin_client.get(html.unescape(link)).context["adminform"].form.initial
    assert (filled["input"], filled["cached"], filled["output"]) == ("0.15", "0.075", "0.6")
    admin_client.post("/admin/catalog/price/add/", {**filled, "output": "0.5"})
    assert (Price.objects.get().output, cost("openai", "gpt-4o-mini")) == (Decimal("0.5"), Decimal("0.00017"))


def test_budgets_go_through_a_file_and_back(configure, ann):
    budgets = {
        "site": {"keep_conversations_days": 90},
        "prices": {"lab": {"llama3.2": {"input": 0.075, "output": 2.0}}},
        "quotas": {
            "a": {"period": "day", "user": "ann", "agent": "helper", "messages": 5},
            "b": {"period": "month", "group": "new", "each": True, "tokens": 10**10, "cost": 19.99},
        },
    }
    document.apply(budgets)
    configure('backends.one = { connector = "ollama", base_url = "http://127.0.0.1:1", concurrency = 2 }')
    assert {key: document.dump()[key] for key in budgets} == budgets
    assert document.dump()["backends"]["one"]["concurrency"] == 2
    document.apply(dumped := document.dump())
    assert document.dump() == dumped


@pytest.mark.parametrize(
    ("toml", "error"),
    [
        ('quotas.a = { period = "day" }', "quotas.a: A quota needs a limit"),
        ('quotas.a = { period = "week", messages = 1 }', "quotas.a.period"),
        ('quotas.a = { period = "day", user = "nobody", messages = 1 }', "quotas.a.user: There is no user"),
        ('quotas.a = { period = "day", cost = nan }', "quotas.a.cost"),
        ('quotas.a = { period = "day", tokens = 0 }', "quotas.a.tokens"),
        ("prices.lab.large = { input = -1, output = 1 }", "prices.lab.large.input"),
        ("prices.lab.llama3.2 = { input = 1, output = 1 }", "needs quotes"),
        ("prices.none.large = { input = 1, output = 1 }", "There is no backend named 'none'"),
        ('backends.b = { connector = "local", concurrency = 0 }', "backends.b.concurrency"),
        ("site.keep_usage_days = 7", "site.keep_usage_days"),
    ],
)
def test_a_wrong_budget_names_its_key(configure, toml, error):
    with pytest.raises(SettingError, match=error):
        configure(toml)
