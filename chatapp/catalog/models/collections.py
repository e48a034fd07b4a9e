"""A collection as an admin configures it. Its documents belong to the `knowledge` app."""

from typing import Any, Self

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from agents.components import Connector
from agents.connectors.local import EMBEDDING_MODEL, Local
from chatapp.catalog.models.services import Backend, rebuild_agents


class Search(models.TextChoices):
    JOINED = "joined", _("By keywords and by meaning")
    KEYWORD = "keyword", _("By keywords only, with no embedding model")
    VECTOR = "vector", _("By meaning only")


class CollectionQuerySet(models.QuerySet["Collection"]):
    def readable_by(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(Q(readers=None) | Q(readers__group__user=user)).distinct()


class Collection(models.Model):
    slug = models.SlugField(
        _("name"), unique=True, help_text=_("Letters, digits, - and _, with no spaces. Only admins see it.")
    )
    search = models.CharField(_("search"), max_length=10, choices=Search, default=Search.JOINED)
    backend = models.ForeignKey(
        Backend,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("embeddings from"),
        help_text=_(
            "It gets every passage and every question. Blank uses a built-in model for English, which runs on this"
            " server and is downloaded from huggingface.co once (23 MB)."
        ),
    )
    model = models.CharField(_("embedding model"), max_length=200, blank=True, help_text=_("As the backend names it."))
    groups = models.ManyToManyField(Group, through="Readers", related_name="collections", editable=False)

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]
        verbose_name = _("collection")
        verbose_name_plural = _("collections")

    def __str__(self) -> str:
        return self.slug

    def save(self, **options: Any) -> None:
        super().save(**options)
        rebuild_agents()

    def clean(self) -> None:
        if self.backend and not self.backend.connector.embeds:
            raise ValidationError({"backend": _("The backend %(name)s gives no embeddings.") % {"name": self.backend}})
        if self.backend and not self.model:
            raise ValidationError({"model": _("This is required.")})
        if self.model and not self.backend:
            raise ValidationError({"backend": _("Name the backend that has this model.")})

    @property
    def space(self) -> str:
        """Vectors can be compared only if they were made under the same value of this. It is empty if none are made."""
        return "" if self.search == Search.KEYWORD else f"{self.backend_id or ''}:{self.model or EMBEDDING_MODEL}"

    def embedder(self) -> tuple[Connector, str]:
        return (self.backend.build(), self.model) if self.backend else (Local(), EMBEDDING_MODEL)

    def build(self) -> str:
        """For a setting that names this row."""
        return self.slug


class Readers(models.Model):
    """A collection with no groups is open to everyone, so deleting a group must not be able to take its last one."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    group = models.ForeignKey(Group, models.PROTECT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "group"], name="one_reading_per_group")]
        verbose_name = verbose_name_plural = _("readers")

    def __str__(self) -> str:
        return _("%(collection)s is limited to %(group)s") % {"collection": self.collection, "group": self.group}
