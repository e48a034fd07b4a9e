"""What a call costs: an admin's own price, or else the one in the list that comes with genai-prices."""

import re
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from django.utils import timezone

from agents import Usage
from chatapp.catalog.models import Agent, Backend, Collection, Price
from chatapp.usage.models import Call

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

DOLLAR = 10**9
"""Costs are whole billionths, which add up exactly on both databases."""

RECENT_CALLS = 5000

_DOMAIN = re.compile(r"https://[\w.-]+\.[a-z]{2,}(/|$)", re.IGNORECASE)


class Prices:
    """As they are when this is made."""

    def __init__(self) -> None:
        self._own = {(price.backend.slug, price.model): price for price in Price.objects.select_related("backend")}
        self._addresses = {slug: s.get("base_url", "") for slug, s in Backend.objects.values_list("slug", "settings")}

    def cost(self, backend: str, model: str, usage: Usage, when: datetime, served: str = "") -> int | None:
        """`served` is the name that the backend gave, which tells the model behind a deployment or an alias."""
        if price := self._own.get((backend, model)):
            cached, written = usage.cached_tokens, usage.cache_write_tokens
            millionths: Decimal = (
                max(usage.input_tokens - cached - written, 0) * price.input
                + cached * (price.input if price.cached is None else price.cached)
                + written * (price.input if price.cache_write is None else price.cache_write)
                + usage.output_tokens * price.output
            )
            return round(millionths * 1000)
        for name in dict.fromkeys([served or model, model]):
            if listed := self._listed(backend, name, usage, when):
                return round(listed.total_price * DOLLAR)
        return None

    def is_own(self, backend: str, model: str) -> bool:
        return (backend, model) in self._own

    def list_rates(self, backend: str, model: str) -> dict[str, Decimal]:
        """In the terms of a `Price`. Where long prompts cost more, these are the rates for short ones."""
        if not (listed := self._listed(backend, model, Usage(), timezone.now())):
            return {}
        names = zip(Price.RATES, ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok"), strict=True)
        rates = {rate: vars(listed.model_price).get(name) for rate, name in names}
        known = {rate: getattr(value, "base", value) for rate, value in rates.items() if value is not None}
        return {"input": Decimal(), "output": Decimal(), **known}

    def prepare(self) -> None:
        """Loading the list takes a third of a second."""
        for backend in self._addresses:
            self.list_rates(backend, "")

    def _listed(self, backend: str, model: str, usage: Usage, when: datetime) -> PriceCalculation | None:
        """The address decides: on a server of one's own, a well-known model has no list price. Nothing is fetched."""
        if not _DOMAIN.match(address := self._addresses.get(backend, "")):
            return None
        import genai_prices

        try:
            counts = genai_prices.Usage(
                input_tokens=usage.input_tokens,
                cache_read_tokens=usage.cached_tokens,
                cache_write_tokens=usage.cache_write_tokens,
                output_tokens=usage.output_tokens,
            )
            return genai_prices.calc_price(counts, model, provider_api_url=address, genai_request_timestamp=when)
        except LookupError, ValueError:
            return None


def models_in_use() -> list[tuple[Backend, str]]:
    """Those that agents and collections name, and any others that have been called lately, such as a fallback."""
    backends = Backend.objects.in_bulk(field_name="slug")
    named = {row for model in (Agent, Collection) for row in model.objects.values_list("backend__slug", "model")}
    called = Call.objects.order_by("-pk").values_list("backend", "model")[:RECENT_CALLS]
    return [(backends[slug], model) for slug, model in sorted(row for row in named.union(called) if row[0] in backends)]


def unpriced() -> list[tuple[Backend, str]]:
    """The models in use that no cost quota can count."""
    prices = Prices()
    return [
        (b, model)
        for b, model in models_in_use()
        if not (prices.is_own(b.slug, model) or prices.list_rates(b.slug, model))
    ]


def dollars(cost: float | None) -> str:
    """With enough digits that a small cost does not read as none."""
    if cost is None:
        return ""
    amount = Decimal(cost) / DOLLAR
    return f"${amount:,.{2 if amount >= 1 or not amount else 4 if amount >= Decimal('0.001') else 6}f}"
