from datetime import datetime
from functools import cached_property, lru_cache
from typing import Self

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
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

    def current(self, slug: str) -> "Agent":
        """The agent as it is now, from memory if it has not changed. A stack is only ever saved with its agent."""
        return _load(*self.values_list("pk", "changed_at", "backend__changed_at").get(slug=slug))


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

    def clean(self) -> None:
        if self.max_tokens and self.context_tokens and self.max_tokens >= self.context_tokens:
            raise ValidationError({"max_tokens": "This leaves no room in the window for the conversation."})

    @cached_property
    def built(self) -> agents.Agent:
        """The framework's agent for this row."""
        layers = [layer.build() for layer in self.middleware.all()]
        return agents.Agent(
            name=self.slug,
            connector=self.backend.build(),
            model=self.model,
            instructions=self.instructions,
            options=agents.Options(
                temperature=self.temperature, max_tokens=self.max_tokens, reasoning_effort=self.reasoning_effort or None
            ),
            vision=self.vision,
            context_tokens=self.context_tokens,
            middleware=tuple(layer for layer in layers if layer.level == "agent"),
            providers=tuple(provider.build() for provider in self.providers.all()),
            chat_middleware=tuple(layer for layer in layers if layer.level == "chat"),
        )


@lru_cache(maxsize=256)
def _load(pk: int, *changed_at: datetime) -> Agent:
    return Agent.objects.select_related("backend").get(pk=pk)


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
