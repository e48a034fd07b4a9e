import asyncio
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from agents.circumstances import handed_on
from agents.citing import heading
from agents.components import OtherAgent, Toolbox
from agents.errors import RunError
from agents.messages import Message
from agents.middleware import redact
from agents.parts import Text, ToolResult, Update
from agents.pipeline import Request
from agents.registry import tools
from agents.teams.team import Team, folded
from agents.tool import Tool, accepted_name
from agents.translation import translatable as _
from agents.updates import Finish, Notice, citations, side_usage
from agents.user import User


@tools.register("agent")
class Delegate(Toolbox, frozen=True, kw_only=True):
    """Hands a task to another agent or a team, and gives its answer. A call that needs approval is denied there."""

    agent: Annotated[OtherAgent, Meta(description=_("People who may not use it do not get this tool."))]
    timeout: Annotated[float, Meta(ge=0.1, le=3600, description=_("Seconds that a call may take."))] = 600.0

    def serves(self, user: User) -> bool:
        return self.agent.name not in user.barred

    async def tools(self) -> Sequence[Tool]:
        name, about = self.agent.name, self.agent.description
        description = f"Ask the agent {self.agent.label or name}. {about} It knows only what you put in the task."
        tool = replace(Tool.of(self._ask), name=accepted_name(f"ask_{name}"), description=description, target=name)
        # The task has its own deadline, so that what was done until then is still reported.
        return [replace(self.configured(tool), timeout=self.timeout + 10)]

    async def _ask(self, task: str, request: Request) -> list[Update]:
        # The task leaves on the caller's behalf, so the caller's `redact` goes with it.
        guards = [layer for layer in request.chat_middleware if getattr(layer, "wraps_remote", False)]
        team = self.agent if isinstance(self.agent, Team) else Team(members=[self.agent], name=self.agent.name)
        team = replace(team, chat_middleware=(*guards, *team.chat_middleware))
        message = replace(Message.user(task), metadata={redact.KEY: redact.known_secrets(request)})
        context = handed_on(request) | {"attended": False}
        said: list[tuple[Message, Update]] = []
        failure = ""
        try:
            async with asyncio.timeout(self.timeout), aclosing(team.stream(message, **context)) as stream:
                async for pair in stream:
                    said.append(pair)  # noqa: PERF401 (What came before a failure is reported too.)
        except RunError as error:
            failure = error.explanation
        except TimeoutError:
            failure = f"It did not finish within {self.timeout:g} s."
        replies, used = folded(said), side_usage(update for _reply, update in said)
        ending = [Text(f"\n[The agent failed. {failure}]"), Finish("failed")] if failure else []
        text = "\n\n".join([_report(reply, named=len(replies) > 1) for reply in replies])
        images = [image for reply in replies for image in reply.images]
        return [Text(text), *images, *used, *(notice for reply in replies for notice in _deeds(reply)), *ending]


def _report(reply: Message, *, named: bool) -> str:
    lines = [str(reply) if named else reply.text]
    lines += [heading(citation) for citation in citations(reply) if f"[{citation.number}]" in reply.text]
    if error := reply.metadata.get("error"):
        lines.append(f"[It failed. {error['explanation']}]")
    elif reply.metadata.get("finish", "stop") != "stop":
        lines.append("[This answer was cut off.]")
    return "\n".join(lines)


def _deeds(reply: Message) -> Iterator[Notice]:
    """Its calls have no cards of their own, and none may go unseen."""
    label = reply.metadata.get("label", reply.name)
    outcomes = {part.id: part.outcome for part in reply.parts if isinstance(part, ToolResult)}
    if calls := dict.fromkeys(f"{call.name} ({outcomes.get(call.id, 'unknown')})" for call in reply.calls):
        yield Notice(f"{label} called {', '.join(calls)}.")
    yield from (Notice(f"{label}: {notice}") for notice in reply.metadata.get("notices", ()))
