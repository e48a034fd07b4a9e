import json
import re

from tests.model_service import calling, error
from tests.site import eventually

ROWS = "print(sum(len(piece.text) for piece in Piece.objects.filter(conversation='{}')))"


def details(person, client):
    return person.request("GET", f"/details/{client.reply_id}/")


def ask(client, text, agent="shopper"):
    client.send(text, agent=agent)
    return client.until_the_end()["status"]


def test_everyone_gets_a_timeline_and_nothing_of_the_instructions_or_requests(shop, model, connect):
    model.will(error(503, "Down"))
    model.will(calling("calculator", {"expression": "6*7"}))
    ask(client := connect(person := shop.person()), "I am ann@example.com")
    page = details(person, client).text
    steps = re.findall(r'data-kind="(\w+)".*?<span>([^<]+)</span>', page, re.DOTALL)
    assert [name for kind, name in steps if kind in ("model", "tool")] == ["large", "large", "calculator", "large"]
    assert [name for kind, name in steps if kind == "layer"][:3] == ["guard", "tools", "redact"]
    assert all(shown in page for shown in ("22 in, 14 out", "The model service is unavailable"))
    assert not any(hidden in page for hidden in ("data-sent", "EMAIL_1", "Down", model.origin))
    assert shop.shell(ROWS.format(client.conversation)) == "0\n"


def test_staff_see_what_each_layer_changed_and_the_exact_request_in_their_own_conversations(shop, model, connect):
    ask(client := connect(admin := shop.person(admin=True)), "I am ann@example.com <b> lab-secret-key")
    page = details(admin, client).text
    assert all(shown in page for shown in ("I am [EMAIL_1] &lt;b&gt; [secret]", "Added tools: calculator"))
    sent = admin.request("GET", path := re.search(r'data-sent="([^"]+)"', page)[1])
    assert sent.json() == json.loads(json.dumps(model.calls[0].body).replace("lab-secret-key", "[secret]"))
    other = shop.person(admin=True)
    assert (details(other, client).status_code, other.request("GET", path).status_code) == (404, 404)

    admin.request("POST", f"/c/{client.conversation}/delete/")
    shop.let_expire(client.conversation)
    eventually(lambda: shop.shell(ROWS.format(client.conversation)) == "0\n")


def test_traces_grow_with_a_conversation_and_not_with_its_square(shop, model, connect):
    client, sizes = connect(shop.person(admin=True)), []
    for half in range(2):
        for number in range(40):
            model.will(f"Answer {half} {number} " * 40)
            assert ask(client, f"Question {half} {number} for u{number}@example.com " * 20) == "complete"
        sizes.append(int(shop.shell(ROWS.format(client.conversation))))
    assert sizes[1] < 2.2 * sizes[0]  # Whole requests would take four times as much.
