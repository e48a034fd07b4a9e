from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from agents import User
from agents.tools.current_time import current_time
from tests.model_service import calling


async def test_the_time_is_told_in_the_users_zone_or_one_that_the_model_names(new_agent, model):
    zones = [{}, {"time_zone": "Asia/Tokyo"}, {"time_zone": "../Paris"}]
    model.will(*(calling("current_time", zone, id=f"c{index}", index=index) for index, zone in enumerate(zones)))
    await new_agent(tools=[current_time]).run("When?", user=User(time_zone=ZoneInfo("Asia/Kathmandu")))
    own, named, wrong = model.calls[1].results
    assert own.endswith("+05:45 (Asia/Kathmandu)")
    assert abs(datetime.fromisoformat(own.split(", ")[1][:25]) - datetime.now(UTC)) < timedelta(minutes=1)
    assert named.endswith("+09:00 (Asia/Tokyo)")
    assert "not the name of a time zone" in wrong
