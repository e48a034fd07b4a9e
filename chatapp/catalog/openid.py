"""The settings of an OpenID Connect provider. Signing in with one is the `accounts` app's job."""

import ssl
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta
from msgspec.structs import force_setattr

from agents import RunError
from agents.addresses import LOOPBACK, clean_key, clean_proxy, clean_url
from agents.components import Address, Component, Lines, Proxy, Secret
from agents.translation import translatable as _

if TYPE_CHECKING:
    import requests

DISCOVERY = "/.well-known/openid-configuration"
TIMEOUT = 10

_ENDPOINTS = ("issuer", "authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")


class OpenId(Component, frozen=True, kw_only=True):
    """OpenID Connect, as Entra ID, Okta, Keycloak, Authentik and Google speak it."""

    use = "oidc"

    issuer: Annotated[Address, Meta(description=_("Such as https://login.example.com/realms/staff."))]
    client_id: Annotated[str, Meta(min_length=1, title=_("Client ID"), description=_("As the provider gave it."))]
    admit: Annotated[
        Lines,
        Meta(
            min_length=1,
            description=_(
                "Who may sign in, one on each line: a value of the groups claim, @example.com for verified addresses"
                " there, or * for everyone whom the provider signs in."
            ),
        ),
    ]
    client_secret: Annotated[Secret, Meta(description=_("A public client has none."))] = ""
    label: Annotated[str, Meta(min_length=1, description=_("The button says “Sign in with” and this."))] = "SSO"
    scopes: Annotated[str, Meta(description=_("Some providers give groups only if groups is added."))] = (
        "openid profile email"
    )
    groups_claim: Annotated[str, Meta(description=_("Its name, or a path such as realm_access.roles."))] = "groups"
    groups: Annotated[
        Lines,
        Meta(description=_("The groups that the claim gives. Each line is VALUE = GROUP, or a name that is both.")),
    ] = ()
    proxy: Proxy = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        issuer = clean_url("issuer", self.issuer, "https://login.example.com").removesuffix(DISCOVERY).rstrip("/")
        if not _is_safe(issuer):
            raise ValueError("issuer must begin with https://.")
        if "openid" not in self.scopes.split():
            raise ValueError("scopes must include openid.")
        if not all(value and group for value, group in mapping(self.groups)):
            raise ValueError("groups must have lines such as: Engineering = research")
        if not all(rule.strip("@ ") for rule in self.admit):
            raise ValueError("admit has an empty line.")
        force_setattr(self, "issuer", issuer)
        force_setattr(self, "client_secret", clean_key("client_secret", self.client_secret))
        force_setattr(self, "proxy", clean_proxy(self.proxy))

    def session(self) -> requests.Session:
        """With the system's certificates, and without the environment's proxy or `.netrc`."""
        import requests

        session = requests.Session()
        session.trust_env, session.verify = False, ssl.get_default_verify_paths().cafile or True
        session.proxies = {"https": self.proxy} if self.proxy else {}
        session.request = partial(session.request, timeout=TIMEOUT)  # type: ignore[method-assign]
        return session

    def discover(self) -> dict[str, Any]:
        import requests

        try:
            with self.session() as session:
                (response := session.get(self.issuer + DISCOVERY)).raise_for_status()
                found = response.json()
        except requests.RequestException as error:
            raise RunError(_("The sign-in service could not be reached."), str(error)) from None
        if not isinstance(found, dict) or not all(_is_safe(str(found.get(name))) for name in _ENDPOINTS):
            raise RunError(_("This is no OpenID Connect provider, or its addresses are not https."))
        return found


def mapping(lines: Iterable[str]) -> list[tuple[str, str]]:
    """Each value of the claim with its group. A value may hold `=` itself, as an LDAP name does."""
    pairs = [line.rsplit("=", 1) if "=" in line else [line, line] for line in lines]
    return [(value.strip(), group.strip()) for value, group in pairs]


def _is_safe(url: str) -> bool:
    """A token's signature is not checked, since it comes straight from the provider. That has to be over TLS."""
    parts = urlsplit(url)
    return parts.scheme == "https" or parts.hostname in LOOPBACK
