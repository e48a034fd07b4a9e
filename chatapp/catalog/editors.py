"""The ready group for people who build agents. Their backends, keys and users are someone else's business."""

from typing import Any

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

NAME = "agent editor"
PERMISSIONS = [f"{verb}_{model}" for model in ("agent", "team") for verb in ("add", "change", "delete", "view")]


def create_group(app_config: AppConfig, **kwargs: Any) -> None:
    """After migrating. An admin's changes to the group stay."""
    create_permissions(app_config, verbosity=0)
    group, is_new = Group.objects.get_or_create(name=NAME)
    if is_new:
        group.permissions.set(Permission.objects.filter(content_type__app_label="catalog", codename__in=PERMISSIONS))
