from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class CatalogConfig(AppConfig):
    name = "chatapp.catalog"
    verbose_name = _("Catalog")

    def ready(self) -> None:
        from chatapp.catalog.editors import create_group

        post_migrate.connect(create_group, sender=self)
