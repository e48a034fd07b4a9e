from typing import Any

from allauth.account import views as allauth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.generic import RedirectView

from chatapp.accounts.views import connections, invitations, keys, passwords, setup


def _later(dotted: str) -> Any:
    """A view whose libraries are slow to import, and which many sites never use."""

    @never_cache
    def view(request: HttpRequest, **kwargs: Any) -> Any:
        return import_string(dotted)(request, **kwargs)

    return view


_sso = login_not_required(_later("chatapp.accounts.sso.flow.take_step"))
_codes = "allauth.mfa.recovery_codes.views"

urlpatterns = [
    path("accounts/login/", passwords.LoginView.as_view(), name="account_login"),
    path(
        "accounts/login/code/",
        login_not_required(_later("allauth.mfa.base.views.authenticate")),
        name="mfa_authenticate",
    ),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/invitation/<str:token>/", invitations.accept, name="invitation"),
    path("accounts/sso/<slug:slug>/", _sso, {"is_return": False}, name="sso"),
    path("accounts/sso/<slug:slug>/callback/", _sso, {"is_return": True}, name="sso_callback"),
    path("accounts/sso/<slug:slug>/connect/", connections.connect, name="sso_connect"),
    path("accounts/identities/<int:identity_id>/disconnect/", connections.disconnect, name="sso_disconnect"),
    path("accounts/password/change/", passwords.change, name="account_change_password"),
    path("accounts/password/forgotten/", passwords.forgotten, name="password_forgotten"),
    path("accounts/password/reset/<uidb64>/<token>/", passwords.reset, name="password_reset_confirm"),
    path("accounts/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("accounts/confirm/code/", _later("allauth.mfa.base.views.reauthenticate"), name="mfa_reauthenticate"),
    path("accounts/two-step/", RedirectView.as_view(pattern_name="account"), name="mfa_index"),
    path("accounts/two-step/on/", _later("allauth.mfa.totp.views.activate_totp"), name="mfa_activate_totp"),
    path("accounts/two-step/off/", _later("allauth.mfa.totp.views.deactivate_totp"), name="mfa_deactivate_totp"),
    path("accounts/two-step/codes/", _later(f"{_codes}.view_recovery_codes"), name="mfa_view_recovery_codes"),
    path(
        "accounts/two-step/codes/new/", _later(f"{_codes}.generate_recovery_codes"), name="mfa_generate_recovery_codes"
    ),
    path("settings/keys/", keys.keys, name="api_keys"),
    path("settings/keys/<int:key_id>/revoke/", keys.revoke, name="revoke_api_key"),
    path("setup/<str:token>/", setup.setup, name="setup"),
    path("setup/<str:token>/test/", setup.setup_test, name="setup_test"),
]
