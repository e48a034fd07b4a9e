"""Whatever is older than the site's settings keep goes."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chatapp.audit.models import Event
from chatapp.catalog.models import SiteSettings
from chatapp.usage.models import Call, Tally

SLICE = 1000


@transaction.atomic
def drop_some() -> bool:
    """False once there is no more. A conversation is only marked: erasure takes it from there, as any deleted one."""
    site, now = SiteSettings.current(), timezone.now()
    old = site.old_conversations()
    count = old.filter(pk__in=old.values("pk")[:SLICE]).update(is_deleted=True, expires_at=now)
    aged: list[QuerySet[Any]] = []
    if days := site.keep_usage_days:
        first_day = timezone.localtime(now - timedelta(days)).replace(hour=0, minute=0, second=0, microsecond=0)
        aged += [Call.objects.filter(at__lt=first_day), Tally.objects.filter(day__lt=first_day.date())]
    if days := site.keep_audit_days:
        aged += [Event.objects.filter(at__lt=now - timedelta(days))]
    for rows in aged:
        count += rows.filter(pk__in=rows.values("pk")[:SLICE]).delete()[0]
    return bool(count)
