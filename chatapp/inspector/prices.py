"""What a model call cost, by the price list that comes with genai-prices. Nothing is fetched."""

from datetime import datetime
from decimal import Decimal

from chatapp.inspector.recording import Row


def cost(call: Row, when: datetime) -> Decimal | None:
    """In US dollars. The address decides: on a server of one's own, a well-known model has no list price."""
    if not (call.usage and call.address):
        return None
    import genai_prices  # It takes a third of a second, and most servers seldom need it.

    usage = genai_prices.Usage(
        input_tokens=call.usage.input_tokens,
        cache_read_tokens=call.usage.cached_tokens,
        cache_write_tokens=call.usage.cache_write_tokens,
        output_tokens=call.usage.output_tokens,
    )
    try:
        price = genai_prices.calc_price(usage, call.name, provider_api_url=call.address, genai_request_timestamp=when)
    except (LookupError, ValueError):
        return None
    return price.total_price
