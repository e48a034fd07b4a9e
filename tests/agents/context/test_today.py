from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agents import Request
from agents.context.today import Today


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # Never on the same date.
async def test_the_model_is_told_the_date_of_the_chosen_zone(zone):
    before = datetime.now(ZoneInfo(zone))
    request = await Today(zone).provide(Request(messages=(), model="m", instructions="Be brief."))
    days = (before, datetime.now(ZoneInfo(zone)))
    assert request.instructions in [f"Be brief.\n\nToday is {day:%A}, {day.date()}." for day in days]


@pytest.mark.parametrize("zone", ["Paris", "", "../etc", "Europe"])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(ValueError, match="time_zone"):
        Today(zone)
