"""The tool loop: call the model, run the tools that it asks for, and call it again."""

import asyncio
import secrets
from contextlib import aclosing
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from agents import tokens
from agents.calls import open_calls, unfinished
from agents.ledger import Ledger
from agents.messages import Message
from agents.model_call import call_model
from agents.parts import ToolCall, ToolResult, Update
from agents.pipeline import Request, Stream
from agents.recall import NoRoomError
from agents.tool import ToolError
from agents.tool_call import call_tool, prepare
from agents.updates import Finish, Notice, fold

MAX_CALLS_PER_ROUND = 32
MIN_RESULT_TOKENS = 50

Traffic = list[ToolCall | ToolResult]


@dataclass(frozen=True)
class Loop:
    """Each round begins by settling the calls that lack results, so resuming after an approval is an ordinary run."""

    ledger: Ledger
    max_rounds: int
    max_result_characters: int

    def __call__(self, request: Request) -> Stream:
        return request.step.enter("loop", "tool loop", self._run, request) if request.step else self._run(request)

    async def _run(self, request: Request) -> Stream:
        reply = request.reply
        while True:
            if calls := open_calls(reply):
                traffic = await self._settle(request.replace(reply=reply), calls)
                for update in traffic:
                    yield update
                if open_calls(reply := fold(reply, traffic)):
                    return  # No coroutine waits for a person.
                _check_window(request.replace(reply=reply))

            asked = request.replace(messages=(*request.messages, reply)) if reply.parts else request
            if last := _rounds(reply) >= self.max_rounds:
                yield Notice(f"The tools were withdrawn at the limit of {self.max_rounds} rounds.")
                asked = asked.replace(tools=())

            updates: list[Update] = []
            new: list[ToolCall] = []
            async with aclosing(call_model(asked)) as stream:
                async for update in stream:
                    if isinstance(update, ToolCall):
                        if len(new) > MAX_CALLS_PER_ROUND:  # The first one too many is told so, for them all.
                            continue
                        new.append(update := _received(update, asked, new))
                    updates.append(update)
                    yield update
            if not new:
                return
            # A reply that was cut off may hold half a call.
            if last or any(isinstance(update, Finish) and update.reason != "stop" for update in updates):
                for call in new:
                    yield unfinished(call)
                return
            reply = fold(reply, updates)

    async def _settle(self, request: Request, calls: list[ToolCall]) -> list[Update]:
        """Run side by side all that may run. Each result is stored as it comes, and they are returned in that order."""
        traffic: Traffic = []
        for index, call in enumerate(calls):
            traffic += self._next_state(request, call, within_limit=index < MAX_CALLS_PER_ROUND)
        claimed = [part for part in traffic if isinstance(part, ToolCall) and part.state == "claimed"]
        await self.ledger.record(traffic)
        share = _share_of_window(request, len(claimed))

        asides: list[Update] = []

        async def run(call: ToolCall) -> None:
            result, more = await call_tool(request, call, self.max_result_characters, share)
            traffic.append(result)
            asides.extend(more)
            await self.ledger.record([result])

        try:
            async with asyncio.TaskGroup() as group:
                for call in claimed:
                    group.create_task(run(call))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [*traffic, *asides]

    def _next_state(self, request: Request, call: ToolCall, *, within_limit: bool) -> Traffic:
        match call.state:
            case "waiting":
                return []
            case "denied" | "claimed":
                return [unfinished(call)]
            case "allowed":
                if any(tool.name == call.name and tool.target != call.target for tool in request.tools):
                    return [
                        ToolResult(call.id, "This call was not run: its tool was changed while it waited.", "skipped")
                    ]
                claim = replace(call, state="claimed")
                return [claim] if self.ledger.claim(request.reply.id, call) else [unfinished(claim)]
        if within_limit and any(tool.name == call.name and tool.is_callers for tool in request.tools):
            return [replace(call, state="waiting")]
        try:
            if not within_limit:
                raise ToolError(
                    f"This call and any after it were not run: the limit is {MAX_CALLS_PER_ROUND} calls at once."
                )
            tool, _ = prepare(request, call)  # Nobody is asked to approve a call that cannot run.
        except ToolError as error:
            return [call, ToolResult(call.id, str(error), "failed")]
        if tool.approval and not request.attended:
            return [
                call,
                ToolResult(call.id, "This call was denied: it needs approval, and nobody can be asked here.", "denied"),
            ]
        return [replace(call, state="waiting", target=tool.target) if tool.approval else replace(call, state="claimed")]


def _received(call: ToolCall, request: Request, siblings: list[ToolCall]) -> ToolCall:
    """Some backends give no ids, and some the same one each time. Only the loop and a person set a state."""
    taken = {other.id for message in request.messages for other in message.calls} | {other.id for other in siblings}
    unique = call.id if call.id and call.id not in taken else secrets.token_hex(5)[:9]
    return replace(call, id=unique, state="asked", decided_by="")


def _share_of_window(request: Request, calls: int) -> int | None:
    """Tokens for each result. A round gets half of what the turn has left, so that later rounds get some too."""
    if not (window := request.context_tokens):
        return None
    left = tokens.for_prompt(window, request) - tokens.of_request(request.replace(messages=request.messages[-1:]))
    return max(min(left // 2 // max(calls, 1), window // 4), MIN_RESULT_TOKENS)


def _check_window(request: Request) -> None:
    """Some backends cut a long request without a word. Told of an overflow, the history makes room for the results."""
    window, has_history = request.context_tokens, request.history and request.omitted < request.history.length
    if window and has_history and tokens.of_request(request) > tokens.for_prompt(window, request):
        raise NoRoomError


def _rounds(reply: Message) -> int:
    return sum(isinstance(b, ToolResult) and not isinstance(a, ToolResult) for a, b in pairwise(reply.parts))
