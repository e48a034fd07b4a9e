"""A `generateContent` stream as updates."""

from typing import Any

import msgspec

from agents.connectors.bodies import without_unset
from agents.connectors.events import parse
from agents.connectors.failures import excerpt, failure, second_choice
from agents.connectors.gemini.request import NAME, SIGNATURE
from agents.connectors.reader import Reader
from agents.errors import BackendError, Cause
from agents.pipeline import Request
from agents.updates import Usage


class _Wire(msgspec.Struct, rename="camel", gc=False):
    pass


class _Call(_Wire):
    name: str = ""
    id: str | None = None
    args: Any = None


class _Blob(_Wire):
    mime_type: str = ""
    data: str = ""


class _Part(_Wire):
    text: str | None = None
    thought: bool | None = None
    thought_signature: str | None = None
    function_call: _Call | None = None
    inline_data: _Blob | None = None


class _Content(_Wire):
    parts: list[_Part] | None = None


class _Candidate(_Wire):
    index: int | None = None
    content: _Content | None = None
    finish_reason: str | None = None
    finish_message: str | None = None


class _Counts(_Wire):
    prompt_token_count: int = 0
    tool_use_prompt_token_count: int = 0
    cached_content_token_count: int = 0
    candidates_token_count: int = 0
    thoughts_token_count: int = 0


class _Feedback(_Wire):
    block_reason: str | None = None


class _Chunk(_Wire):
    candidates: list[_Candidate] | None = None
    usage_metadata: _Counts | None = None
    prompt_feedback: _Feedback | None = None
    model_version: str | None = None
    error: Any = None


_chunks: msgspec.json.Decoder[_Chunk | list[_Chunk]] = msgspec.json.Decoder(_Chunk | list[_Chunk], strict=False)
_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE")


class GeminiReader(Reader):
    connector = NAME

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._signature = ""
        """That of the text. It may come with any piece of it, and is kept after the last."""

    def read(self, event: bytes) -> None:
        found = parse(event, _chunks)
        for chunk in found if isinstance(found, list) else (found,):  # A gateway that drops `alt=sse` gives a list.
            if chunk.error:
                raise failure(chunk.error)
            self.model = chunk.model_version or self.model
            if (counts := chunk.usage_metadata) and counts.prompt_token_count:
                self.usage = Usage(
                    counts.prompt_token_count + counts.tool_use_prompt_token_count,
                    counts.candidates_token_count + counts.thoughts_token_count,
                    counts.cached_content_token_count,
                    counts.thoughts_token_count,
                )
            if chunk.prompt_feedback and (reason := chunk.prompt_feedback.block_reason):
                raise BackendError(Cause.FILTERED, excerpt(f"The prompt was blocked: {reason}."))
            for candidate in chunk.candidates or ():
                self._read_candidate(candidate)

    def conclude(self) -> None:
        if self._signature:
            self.keep({SIGNATURE: self._signature})
            self._signature = ""

    def _read_candidate(self, candidate: _Candidate) -> None:
        if candidate.index:
            raise second_choice()
        for part in (candidate.content and candidate.content.parts) or ():
            if call := part.function_call:
                self.call(
                    call.id, call.name, call.args, without_unset(id=call.id, **{SIGNATURE: part.thought_signature})
                )
            elif not part.inline_data:
                (self.think if part.thought else self.say)(part.text or "")
                self._signature = part.thought_signature or self._signature
            elif not part.thought:  # An image model's drafts are marked as thoughts.
                self.draw(part.inline_data.data, part.inline_data.mime_type)
        match candidate.finish_reason or "FINISH_REASON_UNSPECIFIED":
            case "FINISH_REASON_UNSPECIFIED":
                pass
            case "STOP":
                self.ending = "stop"
            case "MAX_TOKENS":
                self.ending = "length"
            case reason if reason.removeprefix("IMAGE_") in _FILTERS:
                self.ending = "filtered"
            case reason:
                raise failure(f"The backend ended the reply with {reason}. {candidate.finish_message or ''}")
