from chatapp.runs.layer import LocalLayer


async def test_a_group_gets_every_message_in_order_however_far_behind_it_is():
    layer = LocalLayer()
    members = [await layer.new_channel(), await layer.new_channel()]
    for channel in members:
        await layer.group_add("group", channel)
    for number in range(1000):
        await layer.group_send("group", {"number": number})
    for channel in members:
        assert [(await layer.receive(channel))["number"] for _ in range(1000)] == list(range(1000))


async def test_nothing_is_kept_for_a_channel_that_has_left():
    layer = LocalLayer()
    await layer.group_add("group", "channel")
    await layer.group_send("group", {"unread": True})
    await layer.group_discard("group", "channel")
    assert (dict(layer._queues), layer._groups) == ({}, {})
