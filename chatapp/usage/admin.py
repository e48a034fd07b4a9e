from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from chatapp.catalog.models import Price, Quota
from chatapp.usage import quotas
from chatapp.usage.prices import Prices, models_in_use, unpriced


def _column(rate: str) -> Any:
    @admin.display(description=getattr(Price._meta.get_field(rate), "verbose_name", rate), ordering=rate)
    def shown(price: Price) -> str | None:
        return None if (value := getattr(price, rate)) is None else _plain(value)

    return shown


@admin.register(Price)
class PriceAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["__str__", *map(_column, Price.RATES)]
    list_select_related = ["backend"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Below the site's own prices are the other models in use, each with a link that fills in its list price."""
        prices, listed = Prices(), []
        for backend, model in models_in_use():
            if not prices.is_own(backend.slug, model):
                rates = {name: _plain(rate) for name, rate in prices.list_rates(backend.slug, model).items()}
                link = reverse("admin:catalog_price_add", query={"backend": backend.pk, "model": model, **rates})
                listed.append((backend, model, [rates.get(name, "") for name in Price.RATES] if rates else None, link))
        return super().changelist_view(request, {"listed": listed})


class QuotaForm(forms.ModelForm):  # type: ignore[type-arg]
    """A user is typed, since there may be thousands."""

    user = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        required=False,
        widget=forms.TextInput({"autocapitalize": "off", "spellcheck": "false"}),
        label=_("Username"),
        error_messages={"invalid_choice": _("There is no user of this name.")},
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["user"] = self.instance.user


@admin.register(Quota)
class QuotaAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    fieldsets = [
        (None, {"fields": ["slug"]}),
        (
            _("It covers"),
            {
                "description": _("With no user or group it covers everyone, and with no agent all of them."),
                "fields": ["user", "group", "agent", "each"],
            },
        ),
        (
            _("It allows"),
            {
                "description": _("A call is refused once any of these is reached. Blank is no limit."),
                "fields": ["period", *Quota.MEASURES],
            },
        ),
    ]
    form = QuotaForm
    list_display = ["slug", "covers", "agent", "allows", "used"]
    list_select_related = ["user", "group", "agent"]

    def save_model(self, request: HttpRequest, obj: Quota, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if obj.cost and (names := ", ".join(f"{model} ({backend})" for backend, model in unpriced())):
            warning = _(
                "These models have no price, so the limit on cost does not hold for them: %(names)s."
                " Give them one under Prices, or limit tokens too."
            )
            self.message_user(request, warning % {"names": names}, "warning")

    @admin.display(description=_("covers"))
    def covers(self, quota: Quota) -> str:
        if quota.user:
            return str(quota.user)
        who = {"who": quota.group or _("Everyone")}
        return (_("%(who)s, together") if quota.is_shared else _("%(who)s, each")) % who

    @admin.display(description=_("allows"))
    def allows(self, quota: Quota) -> str:
        return "; ".join(quotas.worded(quota, measure) for measure in Quota.MEASURES if getattr(quota, measure))

    @admin.display(description=_("used"))
    def used(self, quota: Quota) -> str | None:
        if not (quota.is_shared or quota.user_id):
            return None
        return "; ".join(gauge["used"] for gauge in quotas.standing(quota, quota.user_id or 0).gauges())


def _plain(rate: Decimal) -> str:
    return f"{round(rate, 6).normalize():f}"
