"""The way from `PARLEY_URL` to this site, tried as a browser would take it."""

import base64
import secrets
import ssl
from urllib.parse import urlsplit

import httpx2
from django.conf import settings
from django.urls import reverse

from agents.addresses import LOOPBACK
from chatapp import pictures
from chatapp.operations import probe
from chatapp.operations.doctor.findings import Finding, Findings


def public_url() -> Findings:
    if settings.DEBUG:
        yield Finding("FAIL", "Debug pages are on, and show anyone the site's insides.", "Unset PARLEY_DEBUG.")
    if not (url := settings.PUBLIC_URL):
        yield Finding("note", "PARLEY_URL is not set.", "Set it if people reach the site through a proxy.")
        return
    if url.startswith("http:") and urlsplit(url).hostname not in LOOPBACK:
        yield Finding("FAIL", "Passwords and keys travel unencrypted.", "Give the proxy TLS, and PARLEY_URL https://.")
    try:
        with httpx2.Client(base_url=url, trust_env=False, timeout=60, verify=ssl.create_default_context()) as client:
            yield from _through(client, url)
    except httpx2.HTTPError as error:
        yield Finding("FAIL", f"{url} cannot be reached: {error}", "Start serve, and check the proxy and PARLEY_URL.")


def _through(client: httpx2.Client, url: str) -> Findings:
    path = reverse("probe", args=[probe.token()])
    if (answer := client.get(path)).status_code != 200 or b'"proxies"' not in answer.content:
        fix = {
            301: "Have the proxy send X-Forwarded-Proto: https.",
            400: "Start serve with this PARLEY_URL, and have the proxy pass the Host header on.",
            404: "Point the proxy at this Parley, or restart serve if its key has been rotated.",
        }.get(answer.status_code, "Start serve, and point the proxy at it.")
        yield Finding("FAIL", f"{url} answers with status {answer.status_code}, and not as this site.", fix)
        return
    yield Finding("ok", f"{url} leads to this site.")

    seen, trusted = answer.json()["proxies"], settings.ALLAUTH_TRUSTED_PROXY_COUNT
    if seen != trusted:
        problem = f"X-Forwarded-For shows {seen} proxies and PARLEY_PROXIES is {trusted}, so sign-in limits go wrong."
        yield Finding(
            "FAIL",
            problem,
            f"Set PARLEY_PROXIES={seen}" + (", or have the proxy add to that header." * (seen < trusted)),
        )
    elif not seen and url.startswith("https:"):
        problem = "The proxy does not say who is visiting, so everyone shares one limit on failed sign-ins."
        yield Finding("FAIL", problem, "Have it add to X-Forwarded-For, and set PARLEY_PROXIES=1.")

    # The socket refuses a stranger with 403. If the upgrade is dropped on the way, Django has no such page.
    key = base64.b64encode(secrets.token_bytes(16)).decode()
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": key}
    if client.get("/socket", headers=upgrade).status_code == 403:
        yield Finding("ok", "Websockets get through.")
    else:
        fix = "Have the proxy pass the Upgrade and Connection headers for /socket, over HTTP/1.1."
        yield Finding("FAIL", "Websockets do not get through, so pages have to poll.", fix)

    megabytes = pictures.MAX_BYTES // 1024**2
    try:
        is_passed = client.post(path, content=bytes(pictures.MAX_BYTES)).status_code == 200
    except httpx2.TransportError:  # A proxy may refuse by hanging up.
        is_passed = False
    if is_passed:
        yield Finding("ok", f"An upload of {megabytes} MB gets through.")
    else:
        fix = (
            f"Have the proxy take {settings.MAX_BODY_BYTES // 10**6} MB bodies. In nginx that is client_max_body_size."
        )
        yield Finding("FAIL", f"An upload of {megabytes} MB does not get through.", fix)
