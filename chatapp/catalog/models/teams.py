"""Agents that are made of others, and the rule that none may be made of itself."""

from collections import defaultdict
from collections.abc import Sequence

from django.apps import apps
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.teams.team import MAX_MEMBERS
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models.agents import Agent


class Team(Agent):
    """An agent's row that has a `mode` and members in place of a backend."""

    class Meta:
        proxy = True
        verbose_name = _("team")
        verbose_name_plural = _("teams")

    def check_members(self, members: Sequence[Agent]) -> None:
        """Raises `SettingError` unless these can be its members, in its mode and with its moderator.

        `agents.Team` has some of these rules too, but only for agents that are built, which takes their secrets.
        """
        if not 1 < len(members) <= MAX_MEMBERS or len(set(members)) < len(members):
            problem = gettext("A team has from 2 to %(count)d members, each of them once.")
            raise SettingError("members", problem % {"count": MAX_MEMBERS})
        for key, agents in {"members": members, "moderator": [self.moderator] if self.moderator else []}.items():
            for agent in agents:
                refuse_cycle(key, self, agent)
                if agent.mode:
                    problem = gettext("%(name)s is a team. A team holds only agents, so that no cycle can form.")
                    raise SettingError(key, problem % {"name": agent.slug})
        if self.mode == "compare" and self.rounds > 1:
            raise SettingError("rounds", gettext("A team that compares has one round."))
        if self.mode != "moderated" and self.moderator:
            raise SettingError("moderator", gettext("Only a moderated team has a moderator."))
        chairs = [self.moderator] if self.moderator else members
        if self.mode == "moderated" and all(agent.backend and agent.backend.is_remote for agent in chairs):
            raise SettingError("moderator", gettext("A moderator needs a model, so it cannot be a remote agent."))


class Member(models.Model):
    team = models.ForeignKey(Agent, models.CASCADE, related_name="members")
    agent = models.ForeignKey(
        Agent, models.PROTECT, related_name="+", limit_choices_to={"mode": ""}, verbose_name=_("agent")
    )
    position = models.PositiveSmallIntegerField(_("position"), default=0)

    class Meta:
        ordering = ["position", "pk"]
        default_permissions = ()  # Those of its team apply.
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def __str__(self) -> str:
        return gettext("%(agent)s in %(team)s") % {"agent": self.agent, "team": self.team}


def refuse_cycle(key: str, whole: Agent, part: Agent) -> None:
    """Raises `SettingError` if `part` leads back to `whole`, through members, moderators or tools."""
    if not whole.pk:
        return
    edges = [
        *Member.objects.values_list("team__slug", "agent__slug"),
        *Agent.objects.values_list("slug", "moderator__slug"),
    ]
    for stack in ("Tool", "Middleware", "Provider"):
        edges += apps.get_model("catalog", stack).objects.values_list("agent__slug", "delegate__slug")
    parts_of: dict[str, set[str]] = defaultdict(set)
    for owner, other in edges:
        parts_of[owner].update(filter(None, [other]))
    paths = [[whole.slug, part.slug]]
    for path in paths:
        if path[-1] == whole.slug:
            raise SettingError(key, gettext("This would make a cycle: %(path)s.") % {"path": " → ".join(path)})
        paths += [[*path, other] for other in sorted(parts_of.pop(path[-1], ()))]
