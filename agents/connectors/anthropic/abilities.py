"""What one Claude model takes. Every request needs a length limit, and each generation thinks on other terms."""

import time
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from agents.connectors.endpoint import Endpoint
from agents.errors import BackendError

FRESH_SECONDS = 3600
RETRY_SECONDS = 60


class Abilities(NamedTuple):
    max_tokens: int | None = None
    thinking: frozenset[str] | None = None
    """The types of thinking that it takes, if it has said. Foundry and most gateways do not."""


class _Support(msgspec.Struct):
    supported: bool = False


class _Thinking(msgspec.Struct):
    types: dict[str, _Support | None] = {}


class _Capabilities(msgspec.Struct):
    thinking: _Thinking | None = None


class _Model(msgspec.Struct):
    max_tokens: int | None = None
    capabilities: _Capabilities | None = None


_models = msgspec.json.Decoder(_Model)
_known: dict[tuple[str, str], tuple[Abilities, float]] = {}


async def abilities_of(endpoint: Endpoint, model: str) -> Abilities:
    abilities, due = _known.get(key := (endpoint.base_url, model), (Abilities(), 0))
    if time.monotonic() >= due:
        try:
            found = await endpoint.fetch(f"v1/models/{quote(model, safe='')}", _models)
        except BackendError:  # If the backend is at fault, the call itself will say so.
            _known[key] = abilities, time.monotonic() + RETRY_SECONDS
            return abilities
        thinking = found.capabilities and found.capabilities.thinking
        types = frozenset(name for name, it in thinking.types.items() if it and it.supported) if thinking else None
        abilities = Abilities(found.max_tokens, types)
        _known[key] = abilities, time.monotonic() + FRESH_SECONDS
    return abilities
