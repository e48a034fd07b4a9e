import pytest

from tests.model_service import DROP, Gate
from tests.server.socket_client import Client


@pytest.mark.parametrize("status", ["stopped", "failed"])
def test_26_a_stopped_or_failed_turn_is_still_stored(site, model, status):
    model.will("Half a", Gate() if status == "stopped" else DROP)
    client = Client(person := site.person())
    with client.socket:
        client.send("A question")
        client.until("grew")
        if status == "stopped":
            client.command("stop", turn=client.reply_id)
        assert client.until_the_end()["status"] == status
    page = person.request("GET", f"/c/{client.conversation}/").text
    assert all(shown in page for shown in ("A question", "Half a", f'data-status="{status}"'))
