"""Messages as the other frameworks' own packages write them. `make test-peers` runs these."""

import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from agents import Image, Message, Text, Thought, ToolCall, foreign
from agents.parts import Unknown

UV = os.environ.get("UV", "uv")


@pytest.fixture
def written(tmp_path):
    def written(script, *installs, **options):
        subprocess.run([UV, "-q", "venv", "--python", sys.executable, tmp_path], check=True)
        for arguments in installs:
            subprocess.run([UV, "-q", "pip", "install", "--python", tmp_path, *arguments.split()], check=True)
        output = subprocess.check_output(
            [tmp_path / "bin/python", "-P", Path(__file__).with_name(script)], cwd=tmp_path
        )
        messages = foreign.load_conversation(output, **options)
        assert [Message.from_json(message.to_json()) for message in messages] == messages
        return messages

    return written


def test_07_the_messages_of_agentscope_0_load(written):
    zone = ZoneInfo("Asia/Tokyo")
    installs = ("--no-deps agentscope==0.0.5", "loguru psutil requests")
    question, reply, thought = written("write_agentscope_0.py", *installs, time_zone=zone)
    sound = Unknown({"type": "foreign", "block": {"type": "uri", "uri": "b.wav"}})
    assert (question.name, question.role, question.parts) == ("ann", "user", (Text("hi"), Image("a.png"), sound))
    assert question.metadata == {"k": 1, "foreign": {"mood": "fine"}}
    assert (reply.parts, reply.metadata) == ((Text('{"score":3}'), Image("c.jpg")), {"foreign": {"metadata": "note"}})
    assert (reply.time, thought.parts) == (datetime(2027, 1, 2, 14, 52, 28, tzinfo=zone), (Thought("hm"),))


@pytest.mark.parametrize(
    ("script", "package"),
    [("write_agentscope_2.py", "agentscope==2.0.11"), ("write_agent_framework.py", "agent-framework-core==1.29.0")],
)
def test_07_the_messages_of_agentscope_2_and_of_agent_framework_load(written, script, package):
    question, reply = written(script, package)
    assert (question.name, question.role, question.metadata) == ("ann", "user", {"k": 1})
    assert question.parts == (Text("hi"), Image("https://example.com/a.png"))
    thought, call, result, *_ = reply.parts
    assert (reply.name, thought, call) == ("bob", Thought("hm"), ToolCall("c1", "t", '{"a":1}', "claimed"))
    assert (result.id, result.text, result.outcome, result.images[0].data) == ("c1", "no", "failed", b"abc")
