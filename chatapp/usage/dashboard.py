"""The admin's front page, and its export."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from chatapp import database
from chatapp.usage import sheet
from chatapp.usage.charts import charts
from chatapp.usage.report import MAX_ROWS, Report

PERMISSION = "usage.view_call"
PERIODS = (7, 30, 90, 365)


class ReportForm(forms.Form):
    days = forms.TypedChoiceField(choices=[(days, days) for days in PERIODS], coerce=int, required=False)
    agent = forms.SlugField(required=False)
    backend = forms.SlugField(required=False)
    user = forms.ModelChoiceField(User.objects.all(), required=False)
    group = forms.ModelChoiceField(Group.objects.all(), required=False)

    def report(self) -> Report:
        """The page says what it is narrowed to, so a link to someone who has been deleted can show everyone."""
        self.is_valid()
        return Report(**{name: value for name, value in self.cleaned_data.items() if value})


def context(request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(PERMISSION):
        return {}
    report = ReportForm(request.GET).report()
    tables = [("agent", _("Agent"), report.by_agent()), ("backend", _("Backend"), report.by_backend())]
    if not report.user:
        tables += [("user", _("User"), report.by_user())]
    if not (report.user or report.group):
        tables += [("group", _("Group"), report.by_group())]
    names = {
        "agent": report.agent,
        "backend": report.backend,
        "user": report.user,
        "group": not report.user and report.group,
    }
    return {
        "report": report,
        "periods": PERIODS,
        "charts": charts(report),
        "tables": [
            (key, title, [(row, _link(request, key, row.key)) for row in rows]) for key, title, rows in tables if rows
        ],
        "narrowings": [(value, _link(request, key, "")) for key, value in names.items() if value],
        "max_rows": MAX_ROWS,
    }


@require_safe
def export(request: HttpRequest) -> HttpResponseBase:
    if not request.user.has_perm(PERMISSION):
        raise PermissionDenied
    pieces = database.stream(sheet.pieces(ReportForm(request.GET).report().calls()))
    saved_as = {"Content-Disposition": f'attachment; filename="parley-usage-{timezone.localdate()}.csv"'}
    return StreamingHttpResponse(pieces, "text/csv; charset=utf-8", headers=saved_as)


def _link(request: HttpRequest, key: str, value: object) -> str:
    query = request.GET.copy()
    query[key] = str(value)
    return f"?{query.urlencode()}#usage"
