"""The two ways to a token, on MSAL. They block."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import httpx2
import msal

from agents.connectors.failures import excerpt
from agents.connectors.http import fault_of, unshared
from agents.entra import App
from agents.errors import BackendError, Cause
from agents.translation import translatable as _

TIMEOUT = 20

Json = dict[str, Any]

_discovered: dict[Any, Any] = {}


def for_application(app: App, scope: str) -> str:
    with _explained():
        answer = _application(app).acquire_token_for_client([scope])
    if "access_token" not in answer:
        raise _refusal(answer)
    return str(answer["access_token"])


def for_person(app: App, scope: str, grant: Json) -> tuple[str, Json]:
    """A token, or none while the person has yet to enter the code of the grant's `flow`; and the grant to keep."""
    cache = msal.SerializableTokenCache()
    cache.deserialize(grant.get("cache"))
    with _explained():
        client = msal.PublicClientApplication(app.client_id, token_cache=cache, **_settings(app))
        answer: Json = {}
        if accounts := client.get_accounts():
            answer = client.acquire_token_silent_with_error([scope], accounts[0]) or {}
        elif (flow := grant.get("flow")) and flow["expires_at"] > time.time():
            answer = client.acquire_token_by_device_flow(dict(flow), exit_condition=lambda _: True)
        if "access_token" in answer:
            return answer["access_token"], {"cache": cache.serialize()} if cache.has_state_changed else grant
        if answer.get("error") in ("authorization_pending", "slow_down"):
            return "", grant
        if answer.get("error") in ("invalid_client", "unauthorized_client", "temporarily_unavailable"):
            raise _refusal(answer)  # A new code would fare no better.
        flow = client.initiate_device_flow([scope])
    if "user_code" not in flow:
        raise _refusal(flow)
    return "", {"flow": flow}


@lru_cache(maxsize=64)
def _application(app: App) -> Any:
    """It keeps its tokens until they are about to expire."""
    secret = app.client_secret.strip()
    return msal.ConfidentialClientApplication(app.client_id, secret, azure_region=False, **_settings(app))


def _settings(app: App) -> Json:
    return {
        "authority": f"{app.authority.strip().rstrip('/')}/{app.tenant_id}",
        "instance_discovery": False,  # It would ask Microsoft's public cloud about any other authority.
        "http_client": _http(app.proxy),
        "http_cache": _discovered,
    }


@lru_cache(maxsize=8)
def _http(proxy: str) -> httpx2.Client:
    """MSAL's own client follows redirects, and takes proxies and passwords from the environment."""
    return httpx2.Client(timeout=TIMEOUT, **unshared(proxy))


def _refusal(answer: Json) -> BackendError:
    cause = Cause.UNAVAILABLE if answer.get("error") == "temporarily_unavailable" else Cause.AUTH
    return _fault(cause, str(answer.get("error_description") or answer.get("error")))


def _fault(cause: Cause, detail: str) -> BackendError:
    fault = BackendError(cause, excerpt(detail))
    fault.explanation = _("Signing in with Entra ID failed.")
    return fault


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx2.RequestError as error:
        fault = fault_of(error)
        raise _fault(fault.cause, fault.detail) from None
    except (ValueError, RuntimeError, httpx2.HTTPError, msal.exceptions.MsalError) as error:
        raise _fault(Cause.AUTH, f"Check the tenant. {str(error).partition('. ')[0]}.") from None
