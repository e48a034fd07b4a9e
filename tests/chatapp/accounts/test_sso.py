import re

import pyotp
import pytest
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.auth.models import Group, User
from django.test import Client

from chatapp.accounts.sso import claims
from chatapp.audit.models import Event
from chatapp.catalog import document
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import SignIn
from chatapp.catalog.openid import OpenId
from tests.site import PASSWORD

CY = {"preferred_username": "cy", "email": "cy@example.com", "name": "Cy Young"}


@pytest.fixture
def provide(db, identity_provider, settings):
    settings.PUBLIC_URL = "https://chat.example.com"
    client = identity_provider.register("https://chat.example.com/accounts/sso/corp/callback/")

    def provide(**values):
        document.apply({"sign_in": {"corp": {**client, "admit": ["*"], **values}}})

    provide()
    return provide


@pytest.fixture
def sign_in(provide, identity_provider):
    def sign_in(client=None, subject="subject-1", **claims):
        client = client or Client()
        identity_provider.knows("subject-1", **CY | claims)
        there = client.get("/accounts/sso/corp/?next=/settings/&scope=evil").url
        assert ("code_challenge=" in there, "evil" in there) == (True, False)
        return client.get(identity_provider.authorize(there, subject))

    return sign_in


def groups():
    return set(User.objects.get(username="cy").groups.values_list("name", flat=True))


def test_the_first_sign_in_makes_an_account_without_a_password_and_later_ones_find_it(sign_in):
    assert sign_in().url == "/settings/"
    client = sign_in(preferred_username="renamed", email="new@example.com").client
    (cy,) = User.objects.all()
    assert (cy.username, cy.get_full_name(), cy.has_usable_password(), cy.is_staff) == ("cy", "Cy Young", False, False)
    assert client.get("/accounts/password/change/").url == "/settings/account/"
    assert client.get("/accounts/two-step/on/").status_code == 200
    client.post("/settings/account/", {"username": "cy"})
    assert not User.objects.exists()


def test_the_groups_that_are_listed_follow_the_claim_and_those_that_an_admin_gave_stay(provide, sign_in):
    by_hand, _unlisted = (Group.objects.create(name=name) for name in ("by hand", "board"))
    provide(groups=["sales", "legal", "by hand"])
    sign_in(groups=["sales", "unknown", "board", "agent editor"])
    assert groups() == {"sales"}
    by_hand.user_set.add(User.objects.get())
    sign_in(groups=["legal", "by hand"])
    assert groups() == {"legal", "by hand"}
    sign_in()
    assert groups() == {"by hand"}
    assert Event.objects.filter(actor="(sign-in with corp)", subject="users.cy").count() == 3


def test_a_mapping_can_make_and_unmake_an_editor(provide, sign_in):
    provide(groups=["cn=builders,dc=corp = agent editor"], groups_claim="realm.roles")
    for roles, status in [(["cn=builders,dc=corp"], 200), ([], 302)]:
        assert sign_in(realm={"roles": roles}).client.get("/admin/catalog/agent/").status_code == status


@pytest.mark.parametrize(
    ("claimed", "is_admitted"),
    [
        ({"groups": ["staff"]}, True),
        ({"groups": "staff"}, True),
        ({"groups": ["Staff", "@example.com", "*"]}, False),
        ({"email": "a@Example.com", "email_verified": True}, True),
        ({"email": "a@example.com", "email_verified": "false"}, False),
        ({"email": "a@example.com"}, False),
        ({"email": "a@example.com@notexample.com", "email_verified": True}, False),
    ],
)
def test_only_those_whom_a_rule_names_are_admitted(claimed, is_admitted):
    provider = OpenId(issuer="https://login.example.com", client_id="a", admit=("staff", "@example.com"))
    assert claims.is_admitted(provider, claimed) == is_admitted


def test_admission_is_checked_at_every_sign_in_and_a_disabled_account_stays_out(provide, sign_in):
    provide(admit=["staff"])
    assert (sign_in().status_code, User.objects.count()) == (403, 0)
    assert [sign_in(groups=names).client.get("/").status_code for names in (["staff"], [])] == [200, 302]
    User.objects.update(is_active=False)
    assert sign_in(groups=["staff"]).client.get("/").status_code == 302


def test_neither_an_address_nor_a_name_takes_over_an_account_but_its_owner_can_connect_it(
    sign_in, identity_provider, ann, bob
):
    assert "connect the two" in sign_in(email="ANN@example.com", email_verified=True).text
    assert sign_in(connecting(ann), email=ann.email).url == "/settings/account/"
    client = sign_in().client
    assert client.get("/").context["user"] == ann
    assert "connected to another account" in sign_in(connecting(bob)).text
    identity_provider.knows("subject-2")
    assert "Disconnect that first" in sign_in(connecting(ann), "subject-2").text
    client.post(re.search('action="([^"]+disconnect/)"', client.get("/settings/account/").text)[1])
    assert sign_in().client.get("/").context["user"] != ann
    assert Event.objects.filter(actor="ann", subject="users.ann").count() == 2


def connecting(user):
    (client := Client()).force_login(user)
    client.post("/accounts/confirm/", {"password": PASSWORD})
    client.get("/accounts/sso/corp/connect/")
    return client


def test_an_old_sign_in_button_or_an_open_session_connects_nobody(provide, client, ann):
    client.force_login(ann)
    assert client.get("/accounts/sso/corp/connect/").url.startswith("/accounts/confirm/")
    assert client.get("/accounts/sso/corp/").url == "/"


@pytest.mark.parametrize(("is_verified", "address"), [(True, "cy@example.com"), (False, "")])
def test_only_a_verified_address_is_kept_and_any_name_can_be_stored(sign_in, is_verified, address):
    sign_in(email_verified=is_verified, name="C\0y")
    assert User.objects.values_list("email", "first_name").get() == (address, "C\ufffdy")


def test_a_name_that_is_taken_gives_another(sign_in, ann):
    assert sign_in(preferred_username="Ann").client.get("/").context["user"].username.lower() != "ann"


def test_the_second_step_is_still_asked_for(sign_in):
    sign_in()
    TOTP.activate(User.objects.get(), secret := pyotp.random_base32())
    client = sign_in().client
    assert client.get("/").status_code == 302
    client.post("/accounts/login/code/", {"code": pyotp.TOTP(secret).now()})
    assert client.get("/").status_code == 200


def test_what_goes_wrong_is_told_and_signs_nobody_in(provide, sign_in, identity_provider, client):
    pages = [sign_in(subject="")]
    others = identity_provider.authorize(Client().get("/accounts/sso/corp/").url, sub="subject-1")
    pages += [client.get(others)]
    provide(client_secret="wrong")
    pages += [sign_in()]
    provide(issuer=identity_provider.url + "/nowhere")
    pages += [client.get("/accounts/sso/corp/")]
    assert [(page.status_code, 'role="alert"' in page.text) for page in pages] == [(403, True)] * 3 + [(502, True)]
    assert not User.objects.exists()


def test_admin_refuses_a_mapping_to_a_group_that_is_not_there(admin_client):
    settings = {
        "issuer": "https://a.example",
        "client_id": "a",
        "admit": "*",
        "label": "A",
        "scopes": "openid",
        "groups": "a = slaes",
    }
    form = {"slug": "corp", "use": "oidc", **{f"oidc-{name}": value for name, value in settings.items()}}
    assert "There is no group named" in admin_client.post("/admin/catalog/signin/add/", form).text


def test_its_secret_is_sealed_and_its_issuer_has_tls(provide, identity_provider, admin_client):
    assert "client_secret" not in document.dump()["sign_in"]["corp"]
    assert (
        "https://chat.example.com/accounts/sso/corp/callback/"
        in admin_client.get(f"/admin/catalog/signin/{SignIn.objects.get().pk}/change/").text
    )
    for wrong, key in [
        ({"issuer": "http://login.example.com"}, "issuer"),
        ({"admit": []}, "admit"),
        ({"groups": ["a ="]}, "groups"),
    ]:
        with pytest.raises(SettingError, match=f"sign_in.corp.{key}"):
            provide(**wrong)


@pytest.mark.parametrize("endpoint", ["token_endpoint", "userinfo_endpoint"])
def test_a_provider_whose_claims_would_come_without_tls_is_not_used(provide, monkeypatch, client, endpoint):
    discovered = SignIn.objects.get().build().discover()
    monkeypatch.setattr("requests.Response.json", lambda response: discovered | {endpoint: "http://login.invalid/"})
    assert client.get("/accounts/sso/corp/").status_code == 502
