from datetime import datetime
from functools import lru_cache
from typing import Self

from django.contrib.auth.models import Group, User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

import agents
from agents import registry
from chatapp.catalog.configured import Configured


class Backend(Configured):
    registry = registry.connectors

    slug = models.SlugField("name", unique=True, help_text="Letters, digits, - and _. Only admins see it.")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug

    @property
    def notice(self) -> str:
        connector = registry.connectors.get(self.use)
        return connector.notice if connector else ""


class AgentQuerySet(models.QuerySet["Agent"]):
    def usable_by(self, user: User) -> Self:
        if user.is_superuser:
            return self
        return self.filter(Q(access=None) | Q(access__group__user=user)).distinct()


class Agent(models.Model):
    name = models.CharField(max_length=100, help_text="What people see in the chat.")
    slug = models.SlugField(unique=True, help_text="Its name in links, files and stored messages. It cannot change.")
    backend = models.ForeignKey(Backend, models.PROTECT, related_name="agents")
    model = models.CharField(max_length=200, help_text="As the backend names it.")
    instructions = models.TextField(blank=True, help_text="The system prompt.")
    vision = models.BooleanField("can see images", default=False)
    context_tokens = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(256)],
        help_text="The model's window. Old turns that do not fit are left out. Blank sends them all.",
    )
    max_tokens = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="The longest reply."
    )
    temperature = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)])
    reasoning_effort = models.CharField(max_length=20, blank=True, help_text="Such as low, medium or high.")
    groups = models.ManyToManyField(Group, through="Access", related_name="agents", editable=False)
    changed_at = models.DateTimeField(auto_now=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def build(self) -> agents.Agent:
        """The framework's agent for this row. Stacks are only ever saved with their agent, so two times date it."""
        return _build(self, self.changed_at, self.backend.changed_at)


@lru_cache(maxsize=256)
def _build(row: Agent, *changed_at: datetime) -> agents.Agent:
    layers = [layer.build() for layer in row.middleware.all()]
    return agents.Agent(
        name=row.slug,
        connector=row.backend.build(),
        model=row.model,
        instructions=row.instructions,
        options=agents.Options(
            temperature=row.temperature, max_tokens=row.max_tokens, reasoning_effort=row.reasoning_effort or None
        ),
        vision=row.vision,
        context_tokens=row.context_tokens,
        middleware=tuple(layer for layer in layers if layer.level == "agent"),
        providers=tuple(provider.build() for provider in row.providers.all()),
        chat_middleware=tuple(layer for layer in layers if layer.level == "chat"),
    )


class Access(models.Model):
    """An agent with no groups is open to everyone, so deleting a group must not be able to take its last one."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    group = models.ForeignKey(Group, models.PROTECT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "group"], name="one_access_per_group")]

    def __str__(self) -> str:
        return f"{self.agent} is limited to {self.group}"


class Stacked(Configured):
    position = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.use


class Middleware(Stacked):
    registry = registry.middleware

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="middleware")

    class Meta(Stacked.Meta):
        verbose_name_plural = "middleware"


class Provider(Stacked):
    registry = registry.providers

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="providers")

    class Meta(Stacked.Meta):
        verbose_name = "context provider"
