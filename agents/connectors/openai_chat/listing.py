"""The names in a backend's list of models."""

import msgspec

from agents.connectors.failures import excerpt
from agents.errors import BackendError, Cause


class _Model(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Model] | None


def model_names(body: bytes) -> list[str]:
    try:
        listing = msgspec.json.decode(body, type=_Listing | list[_Model])
    except ValueError:
        raise BackendError(Cause.UNREADABLE, excerpt(body.decode(errors="replace"))) from None
    return sorted({model.id for model in (listing.data or () if isinstance(listing, _Listing) else listing)})
