import random
from uuid import uuid4

import pytest

from chatapp.conversations import fresh
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Retry
from tests.chatapp.trees import answer
from tests.model_service import End, calling, error

SCRIPTS = [
    [["Plain"]],
    [[{"reasoning_content": "Hm"}, "Thought out"]],
    [[calling("calculator", {"expression": "1+1"})], ["Two"]],  # With Critic it waits, and is then passed over.
    [["Cut", End("length")]],
    [[error(400, "No")]],
]


@pytest.mark.parametrize("seed", range(3))
def test_a_model_hears_the_same_from_memory_as_from_the_database(transactional_db, teams, send, ann, model, seed):
    def heard(*, from_memory):
        chance, conversation, reply, requests = random.Random(seed), uuid4(), None, []
        for number in range(12):
            model.reset()
            for steps in chance.choice(SCRIPTS):
                model.will(*steps)
            if not from_memory:
                fresh._kept.clear()
            agent = chance.choice(["helper", "helper", "helper", "critic", "panel"])
            if reply and chance.random() < 0.2:
                reply = answer(open_run(ann, Retry(uuid4(), conversation, "helper", reply.pk)))
            else:
                reply = answer(send(f"Question {number}", conversation=conversation, agent=agent))
            requests.append([call.heard for call in model.calls])
        return requests

    assert heard(from_memory=True) == heard(from_memory=False)
