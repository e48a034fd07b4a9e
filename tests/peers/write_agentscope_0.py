import sys
from importlib.util import find_spec, module_from_spec

# Version 0.0.5 lacks a file that its `__init__` needs. Its messages work without that.
sys.modules["agentscope"] = module_from_spec(find_spec("agentscope"))

from agentscope.message import Msg, Tht  # noqa: E402

messages = [
    Msg("ann", "hi", "user", url=["a.png", "b.wav"], metadata={"k": 1}, mood="fine"),
    Msg("bob", {"score": 3}, "assistant", url="c.jpg", timestamp="2027-01-02 14:52:28", metadata="note"),
    Tht("hm"),
]
print(f"[{','.join(message.serialize() for message in messages)}]")
