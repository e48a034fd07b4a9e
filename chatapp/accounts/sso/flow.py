"""allauth's OpenID Connect flow, on a provider from the catalog."""

import logging
from functools import cached_property
from typing import Any, NoReturn, cast

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agents import RunError
from chatapp.accounts import addresses, standing
from chatapp.accounts.sso import claims
from chatapp.accounts.sso.callback import callback_url
from chatapp.accounts.views.connections import CONNECTING
from chatapp.audit import trail
from chatapp.audit.models import Action
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import SignIn
from chatapp.catalog.openid import OpenId

logger = logging.getLogger(__name__)


def take_step(request: Any, slug: str, *, is_return: bool) -> Any:
    """Send the person to the provider, or take them back from it."""
    try:
        request.sso = provider = Provider(request, get_object_or_404(SignIn, slug=slug))
        if is_return:
            return OAuth2CallbackView.adapter_view(provider.get_oauth2_adapter(request))(request)
        # Someone who is signed in comes here by choice, or by an old tab, where another person may be about to sign in.
        is_connecting = request.user.is_authenticated
        if is_connecting and request.session.pop(CONNECTING, None) != slug:
            return redirect("chat")
        process, next_url = ("connect", None) if is_connecting else ("login", get_next_redirect_url(request))
        # Left to itself, allauth would let a link choose the scopes.
        return provider.redirect(request, process, next_url, auth_params={}, scope=provider.own.scopes.split())
    except (RunError, SettingError) as error:
        logger.warning("Single sign-on with %s failed: %s", slug, str(error))
        return _refusal(request, _("The sign-in service could not be reached, or is not set up properly."), 502)


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    """An account is tied to the issuer, not to the row: a subject of another issuer is another person."""

    def __init__(self, request: HttpRequest, row: SignIn) -> None:
        self.slug, self.own = row.slug, cast(OpenId, row.build())
        app = SocialApp(
            provider=self.id,
            provider_id=self.own.issuer,
            name=self.own.label,
            client_id=self.own.client_id,
            secret=self.own.client_secret,
            settings={"oauth_pkce_enabled": True},
        )
        super().__init__(request, app)

    def sociallogin_from_response(self, request: HttpRequest, response: Any) -> SocialLogin:
        """PostgreSQL stores no NUL, and people choose their own names."""
        return super().sociallogin_from_response(request, _without_nul(response))

    def get_oauth2_adapter(self, request: HttpRequest) -> Exchange:
        return Exchange(request, self.sub_id)


class Exchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> Provider:
        return cast(Provider, self.request.sso)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        return self.get_provider().own.discover()

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return callback_url(request, self.get_provider().slug)


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_provider(self, request: HttpRequest, provider: str, client_id: str | None = None) -> Provider:
        """A sign-in that waits for its second step is taken up again in a later request."""
        if current := getattr(self.request, "sso", None):
            return cast(Provider, current)
        if row := SignIn.objects.filter(settings__client_id=client_id).first():
            return Provider(request, row)
        raise ValueError("The provider has been removed.")  # allauth then begins the sign-in anew.

    def get_requests_session(self) -> Any:
        return self.request.sso.own.session()

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: object) -> str:
        return reverse("account")

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return True

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """An address never links to an account by itself: whoever can set it at the provider would get the account."""
        is_connecting = sociallogin.state.get("process") == "connect"
        _admit(request, sociallogin)
        if is_connecting and sociallogin.is_existing and sociallogin.user != request.user:
            _refuse(request, _("That account at the provider is connected to another account here."))
        if is_connecting and not sociallogin.is_existing and request.user.is_authenticated:
            issuer = sociallogin.account.provider
            if SocialAccount.objects.filter(user=request.user, provider=issuer).exists():
                _refuse(request, _("Another account at this provider is connected already. Disconnect that first."))
            trail.note(str(request.user), Action.CHANGED, f"users.{request.user}", single_sign_on=issuer)
        if sociallogin.is_existing or (is_connecting and request.user.is_authenticated):
            _follow_claims(sociallogin, request.user if is_connecting else sociallogin.user)
        elif addresses.is_taken(sociallogin.user.email):
            problem = _(
                "There is already an account with your e-mail address. Sign in with its password, and then connect"
                " the two under Settings, Account."
            )
            _refuse(request, problem)
        sociallogin.email_addresses = []  # The user's own field is the only address that Parley keeps.

    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: None = None) -> User:
        user: User = sociallogin.user
        if addresses.is_taken(user.username):
            user.username = ""  # Signing in would take it for the other's address.
        if not claims.has_verified_address(_claims(sociallogin)):
            user.email = ""  # It may be another's, who could then not come in.
        with standing.recording(_actor(sociallogin), user):
            super().save_user(request, sociallogin)
            claims.follow(sociallogin.provider.own, _claims(sociallogin), user)
        return user

    def on_authentication_error(
        self, request: HttpRequest, provider: Provider, error: Any = None, exception: Any = None, **kwargs: Any
    ) -> None:
        cause = exception or request.GET.get("error") or "its state has expired"
        logger.warning("Single sign-on with %s failed: %r", provider.slug, provider.own.without_secrets(str(cause)))
        _refuse(request, _("The sign-in was cancelled, took too long, or was refused by the provider. Try again."))


def _admit(request: HttpRequest, login: SocialLogin) -> None:
    provider, claimed = login.provider, _claims(login)
    if not claims.is_admitted(provider.own, claimed):
        groups = sorted(claims.values(provider.own, claimed))
        logger.warning("No rule of %s admits %r, whose groups are %.500r.", provider.slug, login.account.uid, groups)
        _refuse(request, _("Your account at the provider has no access to this site. Ask an admin."))


def _without_nul(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nul(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_nul, value))
    return value.replace("\0", "\N{REPLACEMENT CHARACTER}") if isinstance(value, str) else value


def _claims(login: SocialLogin) -> claims.Claims:
    """Some providers put groups only into the token, and some only into the user's information."""
    return {**login.account.extra_data.get("id_token", {}), **login.account.extra_data.get("userinfo", {})}


def _follow_claims(login: SocialLogin, user: Any) -> None:
    with standing.recording(_actor(login), user):
        claims.follow(login.provider.own, _claims(login), user)
    user.refresh_from_db()


def _actor(login: SocialLogin) -> str:
    return f"(sign-in with {login.provider.slug})"


def _refusal(request: HttpRequest, problem: str, status: int = 403) -> HttpResponse:
    return render(request, "account/sso_refused.html", {"problem": problem}, status=status)


def _refuse(request: HttpRequest, problem: str) -> NoReturn:
    raise ImmediateHttpResponse(_refusal(request, problem))
