"""Prices and quotas from a document."""

from decimal import Decimal

from django.contrib.auth.models import User

from chatapp.catalog.configured import SettingError, convert
from chatapp.catalog.document.rows import groups_named, named, save, under
from chatapp.catalog.document.tables import Document, PriceTable, QuotaTable
from chatapp.catalog.models import Agent, Backend, Price, Quota


def apply(document: Document) -> None:
    for backend, models in document.prices.items():
        for model, given in models.items():
            with under(f"prices.{backend}.{model}"):
                if isinstance(given, dict) and any(isinstance(value, dict) for value in given.values()):
                    raise SettingError("", 'A name with a dot needs quotes, as in [prices.lab."llama3.2"].')
                _apply_price(named(Backend, "", backend), model, convert(given, PriceTable))
    for slug, given in document.quotas.items():
        with under(f"quotas.{slug}"):
            _apply_quota(Quota.objects.filter(slug=slug).first() or Quota(slug=slug), convert(given, QuotaTable))


def _apply_price(backend: Backend, model: str, table: PriceTable) -> None:
    price = backend.prices.filter(model=model).first() or Price(backend=backend, model=model)
    for rate in Price.RATES:
        setattr(price, rate, _as_typed(getattr(table, rate)))
    save(price)


def _apply_quota(quota: Quota, table: QuotaTable) -> None:
    quota.user = named(User, "user", table.user, "username") if table.user else None
    quota.group = groups_named([table.group], "group")[0] if table.group else None
    quota.agent = named(Agent, "agent", table.agent) if table.agent else None
    quota.period, quota.each = table.period, table.each
    quota.messages, quota.tokens, quota.cost = table.messages, table.tokens, _as_typed(table.cost)
    save(quota)


def _as_typed(amount: float | None) -> Decimal | None:
    return None if amount is None else Decimal(repr(amount))
