from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from chatapp.accounts.requests import SignedInRequest
from chatapp.catalog.models import Agent, Quota
from chatapp.usage import quotas
from chatapp.usage.report import Report


@require_safe
@never_cache
def own(request: SignedInRequest) -> HttpResponse:
    user, report = request.user, Report(days=timezone.localdate().day, user=request.user, with_thumbs=False)
    barred, names = Agent.objects.barred_to(user), dict(Agent.objects.values_list("slug", "name"))
    covering = quotas.covering(user, list(Quota.objects.exclude(agent__slug__in=barred).select_related("agent")))
    context = {
        "standings": [quotas.standing(quota, user.pk) for quota in covering],
        "report": report,
        "today": report.daily[-1],
        "agents": [(names.get(row.key, row.key), row) for row in report.by_agent()],
    }
    return render(request, "settings/usage.html", context)
