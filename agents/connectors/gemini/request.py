"""A request as the body of a `generateContent` call."""

from collections.abc import Iterator, Set

import msgspec

from agents.connectors.bodies import Json, carried, system_text, turns, without_unset
from agents.messages import Message
from agents.parts import Image, Native, Text, ToolCall, ToolResult
from agents.pipeline import Request

NAME = "gemini"
THOUGHTS, UNSIGNED_TEXT = "thoughts", "unsigned text"
SIGNATURE = "thoughtSignature"
UNSIGNED = "skip_thought_signature_validator"
"""Google's word for a call that another model made. The first call of each step needs some signature."""


def encode(request: Request, without: Set[str]) -> Json:
    options, system = request.options, system_text(request, NAME)
    tools = [{"name": t.name, "description": t.description, "parametersJsonSchema": t.schema} for t in request.tools]
    effort = "0" if options.reasoning_effort == "none" else options.reasoning_effort or ""
    thinking = {"thinkingBudget": int(effort)} if effort.isdecimal() else without_unset(thinkingLevel=effort.upper())
    if effort != "0" and THOUGHTS not in without:
        thinking["includeThoughts"] = True
    return without_unset(
        contents=list(_contents(request, sign_text=UNSIGNED_TEXT in without)),
        systemInstruction=system and {"parts": [{"text": system}]},
        tools=tools and [{"functionDeclarations": tools}],
        toolConfig={"functionCallingConfig": {"mode": "ANY"}} if tools and options.must_call else None,
        generationConfig=without_unset(
            temperature=options.temperature,
            maxOutputTokens=options.max_tokens,
            thinkingConfig=thinking,
            responseMimeType=options.schema and "application/json",
            responseJsonSchema=options.schema,
        ),
    )


def _contents(request: Request, *, sign_text: bool) -> Iterator[Json]:
    calls: dict[str, Json] = {}
    for message in turns(request):
        parts, is_own = _parts(message, calls), message.role == "assistant"
        if is_own and sign_text:  # An image model wants a signature on all that it has said.
            parts = [{**part, SIGNATURE: part.get(SIGNATURE, UNSIGNED)} for part in parts]
        yield {"role": "model" if is_own else "user", "parts": parts}


def _parts(message: Message, calls: dict[str, Json]) -> list[Json]:
    """`calls` collects how each call is known to Gemini: by its name, and by an id only if Gemini gave it one."""
    parts: list[Json] = []
    for part in carried(message, NAME):
        if isinstance(part, Text):
            # Gemini reads neighbouring parts as one text.
            parts.append({"text": f"\n\n{part.text}" if parts and "text" in parts[-1] else part.text})
        elif isinstance(part, Image):
            parts.append({"inlineData": {"mimeType": part.media_type, "data": part.data}})
        elif isinstance(part, ToolCall):
            native, is_first = part.native.value if part.native else {}, not parts or "functionCall" not in parts[-1]
            calls[part.id] = without_unset(name=part.name, id=native.get("id"))
            signature = {SIGNATURE: native.get(SIGNATURE) or (UNSIGNED if is_first else None)}
            parts.append(
                without_unset(functionCall={**calls[part.id], "args": msgspec.Raw(part.arguments)}, **signature)
            )
        elif isinstance(part, ToolResult):
            response = {"output" if part.outcome == "done" else "error": part.text}
            parts.append({"functionResponse": {**calls[part.id], "response": response}})
        elif isinstance(part, Native) and not part.origin:
            parts.append(part.value)
        elif isinstance(part, Native) and parts:
            parts[-1] = parts[-1] | part.value
    return parts
