"""Parley's agent framework. Plain Python: nothing here imports Django."""

from agents.agent import Agent
from agents.errors import BackendError, Cause, RefusedError, RunError
from agents.history import History
from agents.messages import Message
from agents.output import Output, OutputError
from agents.parts import Data, File, Image, Native, Part, Text, Thought, ToolCall, ToolResult, Update
from agents.pipeline import Handler, Options, Request, Stream
from agents.teams import Team
from agents.tool import Tool, ToolError
from agents.updates import (
    Citation,
    Finish,
    Notice,
    Progress,
    Remember,
    Speaker,
    Usage,
    WasData,
    WasThought,
    Window,
    fold,
)
from agents.user import User

__all__ = [
    "Agent",
    "BackendError",
    "Cause",
    "Citation",
    "Data",
    "File",
    "Finish",
    "Handler",
    "History",
    "Image",
    "Message",
    "Native",
    "Notice",
    "Options",
    "Output",
    "OutputError",
    "Part",
    "Progress",
    "RefusedError",
    "Remember",
    "Request",
    "RunError",
    "Speaker",
    "Stream",
    "Team",
    "Text",
    "Thought",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "Update",
    "Usage",
    "User",
    "WasData",
    "WasThought",
    "Window",
    "fold",
]
