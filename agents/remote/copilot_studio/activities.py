"""One turn with a Copilot Studio agent, on Microsoft's client."""

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing
from typing import TYPE_CHECKING, cast

import aiohttp
from microsoft_agents.activity import Activity, Attachment
from microsoft_agents.copilotstudio.client import ConnectionSettings, CopilotClient

from agents.connectors.bodies import without_unset
from agents.connectors.events import MAX_EVENT_BYTES
from agents.connectors.failures import MAX_DETAIL, excerpt, refusal
from agents.connectors.http import CONNECT_TIMEOUT, fault_of
from agents.errors import BackendError, Cause
from agents.parts import Text
from agents.pipeline import Stream
from agents.remote.briefing import text_of
from agents.remote.conversation import ForgottenError, Turn
from agents.remote.copilot_studio.answer import Answer
from agents.updates import Finish

if TYPE_CHECKING:
    from agents.remote.copilot_studio import CopilotStudio


async def converse(settings: CopilotStudio, token: str, turn: Turn) -> Stream:
    exchange, answer = _Exchange(settings, token, turn), Answer()
    if not exchange.conversation:
        async with aclosing(exchange.read(exchange.client.start_conversation(), answer)) as greeting:
            async for update in greeting:
                yield update
        if not exchange.conversation:
            raise BackendError(Cause.UNREADABLE, "The service began no conversation. Check the connection string.")
    files = [part for part in turn.content if not isinstance(part, Text)]
    attachments = [Attachment(content_type=f.media_type, content_url=f.uri, name=f.name or "file") for f in files]
    activity = Activity(**without_unset(type="message", text=text_of(turn.content), attachments=attachments))
    turn.sending(conversation=exchange.conversation)
    async with aclosing(exchange.read(exchange.client.execute(exchange.conversation, activity), answer)) as updates:
        async for update in updates:
            yield update
    if answer.is_in_mid_message:
        raise BackendError(Cause.DROPPED, "The response ended before its message did.")
    if answer.has_ended_conversation:
        await turn.remember()
    yield Finish()


class _Exchange:
    def __init__(self, settings: CopilotStudio, token: str, turn: Turn) -> None:
        self.conversation: str = turn.state.get("conversation", "")
        self._turn, self._token = turn, token
        self._response: aiohttp.ClientResponse | None = None
        session = {
            "middlewares": [self._inspect],
            "timeout": aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT, sock_read=settings.timeout),
            "read_bufsize": MAX_EVENT_BYTES // 2,  # A line may be twice this, and an activity is one line.
            "proxy": settings.proxy or None,
        }
        connection = ConnectionSettings("", "", direct_connect_url=settings.base_url, client_session_settings=session)
        self.client = CopilotClient(connection, token)

    async def read(self, activities: AsyncIterable[Activity], answer: Answer) -> Stream:
        try:
            async with aclosing(cast("AsyncGenerator[Activity]", activities)) as stream:
                async for activity in stream:
                    found = activity.model_dump(mode="json", by_alias=True, exclude_none=True)
                    self.conversation = self.conversation or found.get("conversation", {}).get("id", "")
                    for update in answer.read(found):
                        yield update
        except aiohttp.ClientError as error:
            raise fault_of(error) from None
        except (ValueError, AttributeError, TypeError, aiohttp.http.HttpProcessingError) as error:
            raise BackendError(Cause.UNREADABLE, excerpt(str(error))) from None
        finally:
            if self._response:  # The client leaves its inner streams to the garbage collector.
                self._response.close()

    async def _inspect(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        """The client would follow a redirect, and of a refusal it tells only the status."""
        response = self._response = await send(request)
        if response.status != 200:
            said = (await response.content.read(10 * MAX_DETAIL)).decode(errors="replace")
            fault = refusal(response.status, response.headers, said.replace(self._token, "[secret]"))
            raise ForgottenError(fault.detail) if self._turn.state and response.status in (404, 410) else fault
        self.conversation = response.headers.get("x-ms-conversationid", self.conversation)
        if self._turn.is_sent:
            await self._turn.remember(conversation=self.conversation)
        return response
