from datetime import UTC, datetime
from decimal import Decimal

import pytest
from chatapp.inspector.prices import cost

from agents import Usage
from chatapp.inspector.recording import Row


@pytest.mark.parametrize(
    ("name", "address", "dollars"),
    [
        # $0.15 a million tokens in, half of that if cached, and $0.60 a million out.
        ("gpt-4o-mini-2024-07-18", "https://api.openai.com/v1", Decimal("0.00018")),
        ("gpt-4o-mini", "http://127.0.0.1:11434/v1", None),
        ("no-such-model", "https://api.openai.com/v1", None),
    ],
)
def test_a_call_costs_its_list_price_and_an_unknown_one_is_not_guessed(name, address, dollars):
    call = Row("model", name, 0, 0, 1, usage=Usage(1000, 100, cached_tokens=400), address=address)
    assert cost(call, datetime(2026, 1, 1, tzinfo=UTC)) == dollars
