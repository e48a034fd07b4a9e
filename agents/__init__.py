"""Parley's agent framework. Plain Python: nothing here imports Django."""

from agents.agent import Agent
from agents.errors import BackendError, Cause
from agents.history import History
from agents.messages import Message
from agents.parts import Image, Part, Text, Thought, Update
from agents.pipeline import Handler, Options, Request, Stream
from agents.updates import Finish, Omitted, Progress, Usage, WasThought, fold

__all__ = [
    "Agent",
    "BackendError",
    "Cause",
    "Finish",
    "Handler",
    "History",
    "Image",
    "Message",
    "Omitted",
    "Options",
    "Part",
    "Progress",
    "Request",
    "Stream",
    "Text",
    "Thought",
    "Update",
    "Usage",
    "WasThought",
    "fold",
]
