"""Rows as the framework's agents and teams."""

from typing import TYPE_CHECKING, Any, cast

import agents
from agents import telemetry
from chatapp.catalog import schemas

if TYPE_CHECKING:
    from chatapp.catalog.models import Agent


def agent(row: Agent) -> agents.Agent:
    assert row.backend
    return agents.Agent(
        connector=row.backend.build(),
        model=row.model,
        options=agents.Options(
            temperature=row.temperature, max_tokens=row.max_tokens, reasoning_effort=row.reasoning_effort or None
        ),
        vision=row.vision,
        context_tokens=row.context_tokens,
        tools=tuple(tool.build() for tool in row.tools.all()),
        max_rounds=row.max_rounds,
        max_result_characters=row.max_result_characters,
        output=schemas.output(row.output_schema) if row.output_schema.strip() else None,
        telemetry=telemetry.from_environment(),
        **_common(row),
    )


def team(row: Agent) -> agents.Team:
    return agents.Team(
        members=tuple(agent(member.agent) for member in row.members.all()),
        mode=cast("agents.teams.Mode", row.mode),
        rounds=row.rounds,
        moderator=agent(row.moderator) if row.moderator else None,
        **_common(row),
    )


def _common(row: Agent) -> dict[str, Any]:
    layers = [layer.build() for layer in row.middleware.all()]
    return {
        "name": row.slug,
        "label": row.name,
        "description": row.description,
        "instructions": row.instructions,
        "middleware": tuple(layer for layer in layers if layer.level == "agent"),
        "providers": tuple(provider.build() for provider in row.providers.all()),
        "chat_middleware": tuple(layer for layer in layers if layer.level == "chat"),
        "function_middleware": tuple(layer for layer in layers if layer.level == "function"),
    }
