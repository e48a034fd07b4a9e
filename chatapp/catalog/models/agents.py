"""An agent or a team, and who may use it. They share a table, since people pick both alike."""

from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Self
from zlib import crc32

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

import agents
from agents.agent import MAX_RESULT_CHARACTERS, MAX_ROUNDS
from agents.teams import team
from chatapp.catalog import building, schemas
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models.services import Backend, rebuild_agents
from chatapp.catalog.modes import LINEUPS, MODES
from chatapp.statements import prepared


class AgentQuerySet(models.QuerySet["Agent"]):
    def usable_by(self, user: User) -> Self:
        if user.is_superuser:
            return self
        granted = Access.objects.filter(group__user=user).values("agent")
        closed = Access.objects.exclude(agent__in=granted).values("agent")
        # A team is open only to those who may use all who are in it.
        return self.exclude(pk__in=closed).exclude(moderator__in=closed).exclude(members__agent__in=closed)

    def barred_to(self, user: User) -> frozenset[str]:
        return frozenset(self.exclude(pk__in=self.usable_by(user)).values_list("slug", flat=True))

    def current(self, slug: str, user: User | None = None) -> Agent:
        """The agent as it is now, from memory if it has not changed. A stack is only ever saved with its agent."""
        if not (rows := _standing(slug)):
            raise Agent.DoesNotExist
        pk, changed_at, is_limited, is_team = rows[0]
        # This runs for each message, and an agent that is open to all can do without the costlier query.
        if user and (is_limited or is_team) and not self.usable_by(user).filter(pk=pk).exists():
            raise Agent.DoesNotExist
        return _load(pk, changed_at)


@prepared
def _standing(slug: str) -> models.QuerySet[Agent, tuple[int, datetime, int | None, str]]:
    return Agent.objects.filter(slug=slug).order_by().values_list("pk", "changed_at", "access", "mode")


class Agent(models.Model):
    name = models.CharField(_("name"), max_length=100, help_text=_("What people see in the chat."))
    slug = models.SlugField(
        _("slug"), unique=True, help_text=_("Its name in links, files and stored messages. It cannot change.")
    )
    description = models.CharField(
        _("description"), max_length=300, blank=True, help_text=_("Shown in a new conversation.")
    )
    picture = models.TextField(blank=True, editable=False)
    starters = models.TextField(
        _("starter prompts"),
        blank=True,
        max_length=4000,
        help_text=_("Offered in a new conversation, one on each line."),
    )
    backend = models.ForeignKey(Backend, models.PROTECT, null=True, related_name="agents", verbose_name=_("backend"))
    model = models.CharField(
        _("model"), max_length=200, blank=True, help_text=_("As the backend names it. Most remote agents have none.")
    )
    instructions = models.TextField(
        _("instructions"),
        blank=True,
        help_text=_("The system prompt. {{ user }} becomes the person's name, and {{ date }} their date."),
    )
    vision = models.BooleanField(_("can see images"), default=False)
    context_tokens = models.PositiveIntegerField(
        _("context tokens"),
        null=True,
        blank=True,
        validators=[MinValueValidator(256)],
        help_text=_("The model's window. Old turns that do not fit are left out. Blank sends them all."),
    )
    max_tokens = models.PositiveIntegerField(
        _("max tokens"), null=True, blank=True, validators=[MinValueValidator(1)], help_text=_("The longest reply.")
    )
    temperature = models.FloatField(
        _("temperature"), null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)]
    )
    reasoning_effort = models.CharField(
        _("reasoning effort"), max_length=20, blank=True, help_text=_("Such as low, medium or high.")
    )
    max_rounds = models.PositiveSmallIntegerField(
        _("rounds of tool calls"),
        default=MAX_ROUNDS,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text=_("After this many in one reply, the model has to answer without tools."),
    )
    max_result_characters = models.PositiveIntegerField(
        _("longest tool result"),
        default=MAX_RESULT_CHARACTERS,
        validators=[MinValueValidator(100), MaxValueValidator(1_000_000)],
        help_text=_("In characters. A result is also cut to a quarter of the window."),
    )
    output_schema = models.TextField(
        _("output schema"),
        blank=True,
        validators=[schemas.validate],
        help_text=_("A JSON Schema. A reply that does not fit it is repaired once, or fails."),
    )
    mode = models.CharField(_("mode"), max_length=20, blank=True, choices=MODES)
    rounds = models.PositiveSmallIntegerField(
        _("rounds"),
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(team.MAX_ROUNDS)],
        help_text=_("For each message. A round has as many turns as the team has members."),
    )
    moderator = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        limit_choices_to={"mode": ""},
        verbose_name=_("moderator"),
        help_text=_("Its model picks the speakers of a moderated team. Blank takes the first member's."),
    )
    groups = models.ManyToManyField(Group, through="Access", related_name="agents", editable=False)
    changed_at = models.DateTimeField(auto_now=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = _("agent")
        verbose_name_plural = _("agents")

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        super().save(**options)
        rebuild_agents()

    @cached_property
    def picture_url(self) -> str:
        return self.picture and reverse("agent_picture", args=[self.slug], query={"v": crc32(self.picture.encode())})

    @property
    def starter_list(self) -> list[str]:
        return [line.strip() for line in self.starters.splitlines() if line.strip()]

    def clean(self) -> None:
        if self.backend:
            ignored = self.backend.connector.ignores
            if not self.model and "model" not in ignored:
                raise ValidationError({"model": _("This is required.")})
            if given := sorted(name for name in ignored if getattr(self, name) not in (None, "")):
                problem = _("The backend %(name)s has no use for this. Leave it out.") % {"name": self.backend}
                raise ValidationError(dict.fromkeys(given, problem))
        if self.max_tokens and self.context_tokens and self.max_tokens >= self.context_tokens:
            raise ValidationError({"max_tokens": _("This leaves no room in the window for the conversation.")})

    @cached_property
    def about(self) -> str:
        """A team that has no description says who is in it."""
        if self.description or not self.mode:
            return self.description
        return LINEUPS[self.mode] % {"names": ", ".join(member.agent.name for member in self.members.all())}

    @cached_property
    def sees(self) -> bool:
        """Whether a message to it may have images. In a team, those who cannot see get a note of each."""
        return any(member.agent.vision for member in self.members.all()) if self.mode else self.vision

    @cached_property
    def built(self) -> agents.Agent | agents.Team:
        """The framework's agent or team for this row."""
        try:
            return building.team(self) if self.mode else building.agent(self)
        except ValueError as error:  # Its backend has become a remote agent since it was saved.
            raise SettingError("", str(error)) from None

    def build(self) -> agents.Agent | agents.Team:
        """For a setting that names this row."""
        return self.built


@lru_cache(maxsize=256)
def _load(pk: int, changed_at: datetime) -> Agent:
    return Agent.objects.select_related("backend").get(pk=pk)


class Access(models.Model):
    """An agent with no groups is open to everyone, so deleting a group must not be able to take its last one."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    group = models.ForeignKey(Group, models.PROTECT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "group"], name="one_access_per_group")]
        verbose_name = _("access")

    def __str__(self) -> str:
        return _("%(agent)s is limited to %(group)s") % {"agent": self.agent, "group": self.group}
