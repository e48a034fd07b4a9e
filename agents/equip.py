"""Gives a run the tools of its agent's toolboxes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import ClassVar

from msgspec.structs import replace

from agents.components import Toolbox
from agents.pipeline import Handler, Request, Stream
from agents.tool import Tool
from agents.updates import Notice


@dataclass(frozen=True)
class Equip:
    """It comes before the history, which has to know how much of the window the tools take."""

    use: ClassVar[str] = "tools"

    toolboxes: Sequence[Toolbox]

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        distinct: dict[object, Tool] = {}
        for offered in await asyncio.gather(*(box.tools() for box in self.toolboxes if box.serves(request.user))):
            for tool in offered:
                if isinstance(tool, Notice):
                    yield tool
                    continue
                # A tool that is listed twice must not get round its approval under a second name.
                first = distinct.get(identity := (tool.name, tool.target or tool.run), tool)
                distinct[identity] = replace(first, approval=first.approval or tool.approval)
        tools = {tool.name: tool for tool in request.tools}
        for tool in distinct.values():
            # Two servers may well both have a `search`.
            names = (f"{tool.name[:60]}_{number}" if number > 1 else tool.name for number in count(1))
            name = next(name for name in names if name not in tools)
            tools[name] = replace(tool, name=name)
        async for update in call_next(request.replace(tools=tuple(tools.values()))):
            yield update
