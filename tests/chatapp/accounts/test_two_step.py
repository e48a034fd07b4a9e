import pyotp
import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.test import Client

from tests.site import PASSWORD


@pytest.fixture
def guarded(ann):
    """Ann as a superuser with a second step: her authenticator, and her recovery codes."""
    ann.is_staff = ann.is_superuser = True
    ann.save()
    client = sign_in()
    assert client.get("/accounts/two-step/on/").url.startswith("/accounts/confirm/")
    client.post("/accounts/confirm/", {"password": PASSWORD})
    app = pyotp.TOTP(client.get("/accounts/two-step/on/").context["form"].secret)
    client.get("/accounts/two-step/on/")
    return app, client.post("/accounts/two-step/on/", {"code": app.now()}, follow=True).context["unused_codes"]


def sign_in(code=None):
    (client := Client()).post("/accounts/login/", {"login": "ann", "password": PASSWORD})
    if code:
        client.post("/accounts/login/code/", {"code": code})
    return client


def is_in(client):
    return client.get("/admin/auth/user/").status_code == 200


def test_a_password_is_not_enough_and_each_code_works_once(guarded):
    app, (spare, *_others) = guarded
    code = app.now()
    assert [is_in(sign_in(it)) for it in (None, "12345", code, code, spare, spare)] == [
        False,
        False,
        True,
        False,
        True,
        False,
    ]
    assert app.secret not in str(list(Authenticator.objects.values()))


def test_admins_own_form_is_no_way_round_it_even_for_someone_on_the_staff(guarded, bob):
    bob.groups.add(Group.objects.get(name="agent editor"))
    (editor := Client()).force_login(bob)
    for client in (Client(), editor):
        client.post("/admin/login/", {"username": "ann", "password": PASSWORD, "next": "/admin/"})
        assert not is_in(client)


def test_guessing_is_held_back(guarded):
    client = sign_in()
    for guess in range(10):
        client.post("/accounts/login/code/", {"code": f"{guess:05}"})
    client.post("/accounts/login/code/", {"code": guarded[0].now()})
    assert not is_in(client)


def test_with_the_key_lost_no_code_fits_until_it_is_turned_off_at_the_console(guarded, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FILE = "another", None
    assert not is_in(sign_in(guarded[0].now()))
    call_command("two_step_off", "ann")
    assert is_in(sign_in())


def test_an_admin_can_turn_it_off_for_someone(guarded, admin_client, ann):
    admin_client.post("/admin/auth/user/", {"action": "turn_off_two_step", "_selected_action": ann.pk})
    assert is_in(sign_in())
