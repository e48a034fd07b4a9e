"""What admins have set up: each service is asked as its Test button would."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Agent, Backend, McpServer, Quota, Service, SignIn
from chatapp.catalog.offers import offered_by
from chatapp.operations.doctor.findings import Finding, Findings
from chatapp.usage.prices import unpriced


def backends() -> Findings:
    if not (rows := list(Backend.objects.prefetch_related("agents"))):
        yield Finding("note", "There is no backend yet.", "Add one in admin, or with apply.")
    yield from _asked(rows)
    if Quota.objects.exclude(cost=None).exists():
        for backend, model in unpriced():
            yield Finding(
                "note", f"{backend}: {model} has no price, so no cost quota counts it.", "Set one under Prices."
            )


def agents() -> Findings:
    for agent in Agent.objects.select_related("backend"):
        try:
            agent.build()
        except SettingError as error:
            yield Finding(
                "FAIL", f"{agent.slug} cannot answer: {error}", "Install what it lacks, or change it in admin."
            )


def others() -> Findings:
    yield from _asked([*McpServer.objects.all(), *SignIn.objects.all()])


def _asked(services: Sequence[Service]) -> Findings:
    with ThreadPoolExecutor(8) as threads:  # One that does not answer takes a while to tell.
        for service, offers in zip(services, threads.map(offered_by, services), strict=True):
            if "error" in offers:
                fix = f"Check its address and secrets in admin, under {service._meta.verbose_name_plural}."
                yield Finding("FAIL", f"{service}: {offers['error']}", fix)
                continue
            yield Finding("ok", f"{service} answers.")
            if isinstance(service, Backend) and (listed := offers.get("models")):
                for agent in service.agents.all():
                    if not {agent.model, f"{agent.model}:latest"} & set(listed):
                        fix = f"Unless that is an alias or a deployment, give the agent {agent.slug} another."
                        yield Finding("note", f"{service} does not list the model {agent.model}.", fix)
